package dev.toolgate.policy;

import dev.toolgate.policy.decision.Verdict;

/** How far the {@link Engine} got with a message. */
public sealed interface Progress {
    /** What it was given, and what it has worked out. Passing this back saves it from doing anything twice. */
    Known known();

    /** It must be asked again, once this is known too. */
    record Needs(Need<?> need, Known known) implements Progress {}

    /** It has a verdict. */
    record Done(Verdict verdict, Known known) implements Progress {}

    /** Nothing refuses the tunnel, and nothing lets it through unread: what comes inside is judged next. */
    record Inspect(Known known) implements Progress {}
}
