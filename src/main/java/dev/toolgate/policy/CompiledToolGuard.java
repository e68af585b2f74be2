package dev.toolgate.policy;

import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.UriPattern;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.RuleRef;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One version of a ToolGuard, compiled. */
final class CompiledToolGuard {
    /** A global guard speaks first, so that its form of denial is the one that a caller gets. */
    static final Comparator<CompiledToolGuard> ORDER = Comparator.comparing(
                    (CompiledToolGuard guard) -> guard.manifest.id().namespace())
            .thenComparing(guard -> guard.manifest.id().name());

    private final ToolGuard manifest;
    private final List<RequestMatcher> matchers;

    CompiledToolGuard(ToolGuard manifest) {
        this.manifest = manifest;
        this.matchers = manifest.match().stream()
                .map(match -> new RequestMatcher(match, true))
                .toList();
    }

    ToolGuard manifest() {
        return manifest;
    }

    List<RequestMatcher> matchers() {
        return matchers;
    }

    RuleRef ref(@Nullable String part) {
        return new RuleRef(manifest.id().qualifiedName(), part == null ? "guard" : "guard." + part);
    }

    /** The entries of its {@code match} that name the host, or another name for it. */
    Stream<RequestMatcher> naming(Host host, Set<Host> aliases) {
        return matchers.stream()
                .filter(matcher -> matcher.domains().stream()
                        .anyMatch(domain ->
                                domain.matches(host) || aliases.stream().anyMatch(domain::matches)));
    }

    Stream<Host> names() {
        return matchers.stream()
                .flatMap(matcher -> matcher.domains().stream())
                .flatMap(domain -> domain.exactName().stream());
    }

    Stream<ToolGuard.Tool> covering(String tool) {
        return manifest.tools().stream().filter(entry -> entry.covers(tool));
    }

    boolean allowsResource(@Nullable String uri) {
        List<UriPattern> allowed = manifest.resources();
        return allowed == null || (uri != null && allowed.stream().anyMatch(pattern -> pattern.matches(uri)));
    }

    boolean allowsPrompt(@Nullable String name) {
        return manifest.prompts() == null || (name != null && manifest.prompts().contains(name));
    }
}
