package dev.toolgate.policy.guard;

import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.UriPattern;
import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One version of a ToolGuard, compiled. */
public final class CompiledToolGuard {
    /** A global guard speaks first, so that its form of denial is the one that a caller gets. */
    public static final Comparator<CompiledToolGuard> ORDER = Comparator.comparing(
                    (CompiledToolGuard guard) -> guard.manifest.id().namespace())
            .thenComparing(guard -> guard.manifest.id().name());

    private final ToolGuard manifest;
    private final List<RequestMatcher> matchers;
    private final ArgumentSelection reads;
    private final boolean asksForApproval;

    public CompiledToolGuard(ToolGuard manifest) {
        this.manifest = manifest;
        this.matchers = manifest.match().stream()
                .map(match -> new RequestMatcher(match, true))
                .toList();
        this.reads = new ArgumentSelection(
                manifest.tools().stream()
                        .flatMap(entry ->
                                Stream.concat(ApprovalRules.reads(entry), reads(entry.names(), entry.require())))
                        .toList(),
                reads(Set.of(), manifest.require()).toList(),
                null);
        this.asksForApproval = manifest.tools().stream().anyMatch(entry -> entry.approval() != null);
    }

    private static Stream<ArgumentSelection.Rule> reads(Set<String> tools, List<ToolGuard.Requirement> require) {
        return require.stream()
                .map(ToolGuard.Requirement::rule)
                .map(rule -> new ArgumentSelection.Rule(tools, rule.keys(), rule.readsAllArguments()));
    }

    /** What its rules read. */
    ArgumentSelection reads() {
        return reads;
    }

    boolean asksForApproval() {
        return asksForApproval;
    }

    public boolean matches(Request request, RequestTarget target, Set<Host> aliases) {
        return naming(request.authority().host(), aliases)
                .anyMatch(matcher -> matcher.match(request, target).atLeast(MatchStrength.LOOSE));
    }

    public ToolGuard manifest() {
        return manifest;
    }

    public List<RequestMatcher> matchers() {
        return matchers;
    }

    public RuleRef ref(@Nullable String part) {
        return new RuleRef(manifest.id().qualifiedName(), part == null ? "guard" : "guard." + part);
    }

    /** Whether it is the {@link #ref} of some guard. */
    public static boolean isGuard(@Nullable RuleRef ref) {
        String rule = ref == null ? null : ref.rule();
        return rule != null && (rule.equals("guard") || rule.startsWith("guard."));
    }

    /** The entries of its {@code match} that name the host, or another name for it. */
    public Stream<RequestMatcher> naming(Host host, Set<Host> aliases) {
        return matchers.stream()
                .filter(matcher -> matcher.domains().stream()
                        .anyMatch(domain ->
                                domain.matches(host) || aliases.stream().anyMatch(domain::matches)));
    }

    public Stream<Host> names() {
        return matchers.stream()
                .flatMap(matcher -> matcher.domains().stream())
                .flatMap(domain -> domain.exactName().stream());
    }

    public List<ToolGuard.Tool> covering(String tool) {
        return manifest.tools().stream().filter(entry -> entry.covers(tool)).toList();
    }

    boolean allowsResource(@Nullable String uri) {
        List<UriPattern> allowed = manifest.resources();
        return allowed == null || (uri != null && allowed.stream().anyMatch(pattern -> pattern.matches(uri)));
    }

    boolean allowsTemplate(String uriTemplate) {
        List<UriPattern> allowed = manifest.resources();
        return allowed == null || allowed.stream().anyMatch(pattern -> pattern.overlaps(uriTemplate));
    }

    boolean allowsPrompt(@Nullable String name) {
        return manifest.prompts() == null || (name != null && manifest.prompts().contains(name));
    }
}
