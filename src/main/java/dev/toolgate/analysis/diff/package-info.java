/**
 * {@code toolgate diff}: decides whether a new policy allows any call that an old one refuses.
 *
 * <p>Pods, destinations, heads and bodies each fall into finitely many classes that no rule tells apart. One call of
 * each class is put to the engine under a {@link dev.toolgate.analysis.diff.Model} of both versions. What looks looser
 * there is replayed under the policies as written, and is a doubt if no concrete call shows it.
 *
 * <p>Where conditions are independent, as headers are, not every combination is tried. A call is looser because of a
 * few rules only: one that refused it, one that lets it past, one that adds a credential. It stays looser if every
 * other rule stops matching, so it is enough to try the combinations of that many.
 */
@NullMarked
package dev.toolgate.analysis.diff;

import org.jspecify.annotations.NullMarked;
