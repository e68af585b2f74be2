package dev.toolgate.policy.guard;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.UriPattern;
import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.ArrayList;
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
        for (RequestMatcher matcher : naming(request.authority().host(), aliases)) {
            if (matcher.match(request, target).atLeast(MatchStrength.LOOSE)) {
                return true;
            }
        }
        return false;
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
    public List<RequestMatcher> naming(Host host, Set<Host> aliases) {
        List<RequestMatcher> naming = new ArrayList<>(0);
        for (RequestMatcher matcher : matchers) {
            if (names(matcher, host, aliases)) {
                naming.add(matcher);
            }
        }
        return naming;
    }

    private static boolean names(RequestMatcher matcher, Host host, Set<Host> aliases) {
        for (Domain domain : matcher.domains()) {
            if (domain.matches(host) || (!aliases.isEmpty() && aliases.stream().anyMatch(domain::matches))) {
                return true;
            }
        }
        return false;
    }

    public Stream<Host> names() {
        return matchers.stream()
                .flatMap(matcher -> matcher.domains().stream())
                .flatMap(domain -> domain.exactName().stream());
    }

    public List<ToolGuard.Tool> covering(String tool) {
        List<ToolGuard.Tool> covering = new ArrayList<>(1);
        for (ToolGuard.Tool entry : manifest.tools()) {
            if (entry.covers(tool)) {
                covering.add(entry);
            }
        }
        return covering;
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
