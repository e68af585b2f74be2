/** Tests a policy against a table of calls, or against a decision log. */
@NullMarked
package dev.toolgate.analysis.cases;

import org.jspecify.annotations.NullMarked;
