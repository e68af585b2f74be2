package dev.toolgate.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.schema.Schema.Property;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import tools.jackson.databind.json.JsonMapper;

class DefinitionTest {
    private static final String ALL = "dev.toolgate.schema.Definition#ALL";
    private static final String STRANGER = "zzzzzzzz";

    @ParameterizedTest(name = "{index}")
    @FieldSource(ALL)
    void theCommittedFilesAreCurrent(Definition definition) {
        definition
                .files()
                .forEach((file, text) -> assertThat(file)
                        .as("%s, which scripts/generate writes", file)
                        .hasContent(text));
    }

    @ParameterizedTest(name = "{index}")
    @FieldSource(ALL)
    void everyMappingHasExactlyTheFieldsThatItsReaderAccepts(Definition definition) {
        compare(
                definition.spec(),
                spec -> Map.of(
                        "apiVersion", definition.kind().apiVersion(),
                        "kind", definition.kind().toString(),
                        "metadata", Map.of("name", "sample"),
                        "spec", spec));
    }

    /** A reader that meets an unknown field lists the ones that it knows. */
    private static void compare(Schema schema, UnaryOperator<Object> document) {
        if (schema.element() != null) {
            compare(schema.element(), value -> document.apply(schema.isList() ? List.of(value) : Map.of("key", value)));
        }
        if (schema.properties().isEmpty()) {
            return;
        }
        Object probe = document.apply(Map.of(STRANGER, "x"));
        List<String> known =
                ManifestFile.ofJson("sample", JsonMapper.shared().writeValueAsBytes(probe)).objects().stream()
                        .flatMap(object -> object.problems().stream())
                        .map(Problem::toString)
                        .filter(problem -> problem.contains(STRANGER + ": unknown field"))
                        .flatMap(problem ->
                                List.of(problem.replaceFirst(".*one of:? ", "").split(", ")).stream())
                        .toList();
        assertThat(schema.properties().stream().map(Property::name))
                .as("the fields at %s", probe)
                .containsExactlyInAnyOrderElementsOf(known);
        for (Property property : schema.properties()) {
            compare(property.schema(), value -> document.apply(Map.of(property.name(), value)));
        }
    }
}
