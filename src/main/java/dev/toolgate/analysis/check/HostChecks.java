package dev.toolgate.analysis.check;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds a guard's host that no other policy names, and that is a near miss of one that they do. */
final class HostChecks {
    private final CheckContext context;
    private final Findings findings;
    private final Set<String> named = new HashSet<>();

    HostChecks(CheckContext context, Findings findings) {
        this.context = context;
        this.findings = findings;
    }

    void run() {
        for (RuleTarget target : Iterables.concat(context.rules)) {
            named.addAll(withWildcards(target.destinations().text()));
        }
        Section.of(context.policies(TrafficPolicy.class), true).stream()
                .flatMap(section -> section.lines().stream())
                .flatMap(line -> line.destinationSets().stream())
                .filter(DestinationSet.ANY_NAME::contains)
                .forEach(peer -> named.addAll(withWildcards(peer.text())));
        NearMisses index = new NearMisses(named);
        for (ToolGuard guard : context.policies(ToolGuard.class)) {
            List<String> hosts = GuardTarget.of(guard)
                    .map(target -> target.destinations().text())
                    .toList();
            for (String host : hosts) {
                meant(host, index)
                        .filter(meant -> !hosts.contains(meant))
                        .ifPresent(meant -> findings.add(
                                Code.HOST_NEAR_MISS,
                                guard,
                                guard.location(),
                                "no profile names the guard's host " + host + "; did you mean " + meant + "?",
                                "If it is misspelt, calls to the real host are not guarded.",
                                "Correct the name in spec.match."));
            }
        }
    }

    private Optional<String> meant(String host, NearMisses index) {
        for (String form : withWildcards(host)) {
            if (named.contains(form)) {
                break;
            }
            Optional<String> near = index.of(form).findFirst();
            if (near.isPresent()) {
                // What the star stands for is kept as it was written.
                return form.equals(host)
                        ? near
                        : near.map(other -> other.replace("*", host.substring(0, host.length() - form.length() + 1)));
            }
        }
        return Optional.empty();
    }

    /** As in a.example.com and *.example.com, so that a host can be compared with a wildcard. */
    private static List<String> withWildcards(String host) {
        List<String> forms = new ArrayList<>(List.of(host));
        for (int dot = host.indexOf('.'); dot < host.lastIndexOf('.'); dot = host.indexOf('.', dot + 1)) {
            forms.add("*" + host.substring(dot));
        }
        return forms;
    }
}
