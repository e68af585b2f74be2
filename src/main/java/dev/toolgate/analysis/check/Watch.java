package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.ToolGuard;
import java.util.stream.Stream;

/** One domain of one entry of a guard's {@code match}. */
record Watch(ToolGuard guard, Match match, Place place) {
    static Stream<Watch> of(ToolGuard guard) {
        return guard.match().stream()
                .flatMap(match -> match.domains().stream().map(domain -> new Watch(guard, match, Place.of(domain))));
    }
}
