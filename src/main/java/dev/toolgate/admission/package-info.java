/** The admission webhooks: they prepare and vet enrolled Pods, and warn of invalid policies. */
@NullMarked
package dev.toolgate.admission;

import org.jspecify.annotations.NullMarked;
