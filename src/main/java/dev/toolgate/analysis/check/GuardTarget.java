package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.ToolGuard;
import java.util.stream.Stream;

/** One domain of one entry of a guard's {@code match}. */
record GuardTarget(ToolGuard guard, Match match, DestinationSet destinations) {
    static Stream<GuardTarget> of(ToolGuard guard) {
        return guard.match().stream()
                .flatMap(match -> match.domains().stream()
                        .map(domain -> new GuardTarget(guard, match, DestinationSet.of(domain))));
    }
}
