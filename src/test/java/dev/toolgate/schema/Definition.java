package dev.toolgate.schema;

import static dev.toolgate.schema.Schema.TEXT;
import static dev.toolgate.schema.Schema.object;
import static dev.toolgate.schema.Schema.oneOf;
import static dev.toolgate.schema.Schema.required;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import dev.toolgate.manifest.Kind;
import dev.toolgate.schema.Schema.Property;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.json.JsonMapper;

/** A policy kind, from which {@code scripts/generate} writes the chart's CRD and a JSON Schema for editors. */
public record Definition(Kind kind, String plural, String shortName, Schema spec) {
    static final List<Definition> ALL = List.of(
            new Definition(Kind.SECURITY_PROFILE, "securityprofiles", "sp", ProfileSpec.SPEC),
            new Definition(Kind.GLOBAL_SECURITY_PROFILE, "globalsecurityprofiles", "gsp", ProfileSpec.SPEC),
            new Definition(Kind.TRAFFIC_POLICY, "trafficpolicies", "tp", TrafficSpec.SPEC),
            new Definition(Kind.GLOBAL_TRAFFIC_POLICY, "globaltrafficpolicies", "gtp", TrafficSpec.SPEC),
            new Definition(Kind.TOOL_GUARD, "toolguards", "tg", GuardSpec.SPEC),
            new Definition(Kind.GLOBAL_TOOL_GUARD, "globaltoolguards", "gtg", GuardSpec.SPEC));

    private static final String NOTICE = "Written by scripts/generate. Do not edit.";

    public static void main(String[] arguments) throws IOException {
        for (Definition definition : ALL) {
            for (Map.Entry<Path, String> file : definition.files().entrySet()) {
                Files.writeString(file.getKey(), file.getValue());
            }
        }
    }

    Map<Path, String> files() {
        DumperOptions style = new DumperOptions();
        style.setDereferenceAliases(true);
        style.setSplitLines(false);
        Map<String, Object> forEditors = root(oneOf(kind.apiVersion()), oneOf(kind))
                .with("$schema", "http://json-schema.org/draft-07/schema#")
                .with("$comment", NOTICE)
                .render(true);
        return new TreeMap<>(Map.of(
                Path.of("deploy/helm/toolgate/definitions", plural + ".yaml"),
                "# " + NOTICE + "\n" + new Yaml(style).dump(crd()),
                Path.of("schemas", Ascii.toLowerCase(kind.toString()) + ".json"),
                JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValueAsString(forEditors) + "\n"));
    }

    private Schema root(Schema apiVersion, Schema kindName) {
        return object(
                new Property("apiVersion", true, apiVersion),
                new Property("kind", true, kindName),
                new Property("metadata", true, object()),
                required("spec", spec, "The policy."),
                Common.STATUS);
    }

    private Map<String, Object> crd() {
        String[] groupAndVersion = kind.apiVersion().split("/", 2);
        List<Object> columns = List.of(
                column("Accepted", "string", ".status.conditions[?(@.type==\"Accepted\")].status"),
                column("ResolvedRefs", "string", ".status.conditions[?(@.type==\"ResolvedRefs\")].status"),
                column("Programmed", "string", ".status.conditions[?(@.type==\"Programmed\")].status"),
                column("Age", "date", ".metadata.creationTimestamp"));
        Map<String, Object> version = ImmutableMap.of(
                "name",
                groupAndVersion[1],
                "served",
                true,
                "storage",
                true,
                "subresources",
                Map.of("status", Map.of()),
                "additionalPrinterColumns",
                columns,
                "schema",
                Map.of("openAPIV3Schema", root(TEXT, TEXT).render(false)));
        Map<String, Object> definition = ImmutableMap.of(
                "group",
                groupAndVersion[0],
                "names",
                ImmutableMap.of("kind", kind.toString(), "plural", plural, "shortNames", List.of(shortName)),
                "scope",
                kind.isGlobal() ? "Cluster" : "Namespaced",
                "versions",
                List.of(version));
        return ImmutableMap.of(
                "apiVersion",
                "apiextensions.k8s.io/v1",
                "kind",
                "CustomResourceDefinition",
                "metadata",
                Map.of("name", plural + "." + groupAndVersion[0]),
                "spec",
                definition);
    }

    private static Map<String, String> column(String name, String type, String path) {
        return ImmutableMap.of("name", name, "type", type, "jsonPath", path);
    }
}
