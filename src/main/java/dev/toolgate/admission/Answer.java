package dev.toolgate.admission;

import dev.toolgate.net.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a webhook makes of one object.
 *
 * @param refusal null to admit it
 * @param patch a JSON Patch; null to leave it as it is
 */
public record Answer(
        @Nullable String refusal,
        List<String> warnings,
        @Nullable JsonNode patch) {
    JsonNode toReview(String uid) {
        ObjectNode review = JsonNodeFactory.instance
                .objectNode()
                .put("apiVersion", "admission.k8s.io/v1")
                .put("kind", "AdmissionReview");
        ObjectNode response = review.putObject("response").put("uid", uid).put("allowed", refusal == null);
        // The API server drops a warning that holds a control character.
        warnings.stream().map(Text::printable).forEach(response.putArray("warnings")::add);
        if (refusal != null) {
            response.putObject("status").put("code", 403).put("message", refusal);
        }
        if (patch != null) {
            response.put("patchType", "JSONPatch")
                    .put("patch", JsonMapper.shared().writeValueAsBytes(patch));
        }
        return review;
    }
}
