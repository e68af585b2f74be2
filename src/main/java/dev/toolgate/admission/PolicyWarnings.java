package dev.toolgate.admission;

import dev.toolgate.manifest.read.ManifestFile;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Has {@code kubectl apply} print the errors that {@code toolgate check} would. It refuses nothing. */
public final class PolicyWarnings {
    private static final int MAX_WARNINGS = 10;

    private PolicyWarnings() {}

    public static Answer review(JsonNode request) {
        ManifestFile file =
                ManifestFile.ofReply("the policy", JsonMapper.shared().writeValueAsBytes(request.path("object")));
        List<String> errors = Stream.concat(
                        file.problems().stream(), file.objects().stream().flatMap(object -> object.problems().stream()))
                .map(problem -> "Toolgate will not enforce this version: " + problem.description())
                .limit(MAX_WARNINGS)
                .toList();
        return new Answer(null, errors, null);
    }
}
