/** Audit webhooks: events are stored first, and then delivered at least once. */
@NullMarked
package dev.toolgate.audit.webhook;

import org.jspecify.annotations.NullMarked;
