package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.manifest.syntax.Problem;
import java.util.ArrayList;
import java.util.List;

/**
 * A version that cannot be enforced.
 *
 * @param scopes the callers and hosts to deny; a selector or domain that could not be read counts as matching
 *     everything
 */
public record InvalidObject(ObjectId id, Location location, List<Scope> scopes, List<Problem> problems)
        implements Manifest {

    /** Stands for an object that is defined more than once. */
    public static InvalidObject duplicated(List<Manifest> copies) {
        Manifest first = copies.get(0);
        List<Scope> scopes = new ArrayList<>();
        List<Problem> problems = new ArrayList<>();
        for (Manifest copy : copies) {
            scopes.addAll(copy.scopes());
            problems.addAll(copy.problems());
        }
        for (Manifest copy : copies.subList(1, copies.size())) {
            problems.add(new Problem(
                    copy.location(), "metadata.name", first.id() + " is already defined at " + first.location()));
        }
        return new InvalidObject(first.id(), first.location(), List.copyOf(scopes), List.copyOf(problems));
    }

    /** The namespace whose Pods it was written for; empty for all. */
    public String governedNamespace(String systemNamespace) {
        return scopes.stream().anyMatch(scope -> TrafficPolicy.appliesEverywhere(id, scope.selector(), systemNamespace))
                ? ""
                : id.namespace();
    }
}
