package dev.toolgate.sandbox.run;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Joiner;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The Pod that represents the command in policy decisions. */
public record Identity(String namespace, String name, Map<String, String> labels) {
    /** The dummy address of RFC 7600. No real host has it, so no destination can be mistaken for this Pod. */
    public static final InetAddress ADDRESS = Addresses.parse("192.0.0.8");

    public static final String USUAL_NAME = "toolgate-run";

    private static final String GLOBAL = "";

    public Identity {
        checkArgument(
                labels.keySet().stream().noneMatch(Mark::isLabel),
                "--label cannot give a mark; only a call leaves one");
    }

    /**
     * An identity that some policy selects: a misspelt label must not leave a command unrestricted.
     *
     * @param namespace null for the one whose policies select the labels
     */
    public static Identity choose(
            @Nullable String namespace, String name, Map<String, String> labels, List<Manifest> objects) {
        SortedSet<String> selecting = namespacesSelecting(name, labels, objects);
        selecting.remove(GLOBAL);
        if (namespace == null && selecting.size() > 1) {
            throw new IllegalArgumentException("policies in several namespaces select these labels; choose one of "
                    + String.join(", ", selecting) + " with --namespace");
        }
        String inferred = selecting.isEmpty() ? "default" : selecting.first();
        Identity identity = new Identity(namespace == null ? inferred : namespace, name, Map.copyOf(labels));
        if (identity.isSelectedBy(objects)) {
            return identity;
        }
        String advice = selecting.isEmpty()
                ? "give --label KEY=VALUE for what a policy's spec.selector asks"
                : "try --namespace " + inferred;
        throw new IllegalArgumentException("no policy selects a Pod with "
                + (labels.isEmpty()
                        ? "no labels"
                        : Joiner.on(',').withKeyValueSeparator('=').join(labels))
                + (namespace == null ? "" : " in namespace " + namespace)
                + ", so nothing would be enforced; " + advice);
    }

    boolean isSelectedBy(List<Manifest> objects) {
        Set<String> selecting = namespacesSelecting(name, labels, objects);
        return selecting.contains(GLOBAL) || selecting.contains(namespace);
    }

    /** Adds this Pod to the objects. A Pod of the same name is dropped, and any other Pod loses this address. */
    List<Manifest> among(List<Manifest> objects) {
        Pod self = new Pod(namespace, name, labels, Set.of(ADDRESS), Pod.COMMAND_LINE);
        List<Manifest> all = new ArrayList<>(List.of(self));
        for (Manifest object : objects) {
            if (!object.id().equals(self.id())) {
                all.add(object instanceof Pod pod && pod.addresses().contains(ADDRESS) ? displaced(pod) : object);
            }
        }
        return all;
    }

    private static Pod displaced(Pod pod) {
        Set<InetAddress> rest = Sets.difference(pod.addresses(), Set.of(ADDRESS));
        return new Pod(pod.namespace(), pod.name(), pod.labels(), Set.copyOf(rest), pod.location());
    }

    private static SortedSet<String> namespacesSelecting(
            String name, Map<String, String> labels, List<Manifest> objects) {
        return objects.stream()
                .filter(object -> !object.id().isSandboxOfAnother(name))
                .filter(object -> object.scopes().stream()
                        .anyMatch(scope -> scope.selector().selects(labels)))
                .map(object -> object.id().namespace())
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
