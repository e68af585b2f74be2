package dev.toolgate.callout;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.toolgate.expression.Facts;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.callout.CalloutQuestion;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Writes what a provider is sent. */
final class QuestionJson {
    static final String VERSION = "0.1";

    private QuestionJson() {}

    /** @throws CharacterCodingException if the body is not UTF-8 */
    static String write(CalloutQuestion question, int ordinal) throws CharacterCodingException {
        ObjectNode root = JsonMapper.shared()
                .createObjectNode()
                .put("version", VERSION)
                .put("phase", question.isAboutReply() ? "response" : "request");
        Facts.Pod pod = question.source();
        pod.labels()
                .forEach(root.putObject("source")
                        .put("namespace", pod.namespace())
                        .put("pod", pod.name())
                        .put("ip", pod.ip())
                        .putObject("labels")::put);
        root.putObject("policy")
                .put("scope", question.rule().profile())
                .put("rule", question.rule().rule())
                .put("ordinal", ordinal);
        CalloutQuestion.Summary summary = question.request();
        List<String> target = Splitter.on('?').limit(2).splitToList(WireText.toText(summary.target()));
        ObjectNode request = root.putObject("request")
                .put("id", summary.id())
                .put("method", summary.method())
                .put("scheme", summary.scheme())
                .put("host", summary.authority().host().text())
                .put("port", summary.authority().port())
                .put("path", target.get(0))
                .put("rawQuery", Iterables.get(target, 1, ""))
                .put("contentType", summary.contentType());
        CalloutQuestion.Shown shown = question.shown();
        ObjectNode message = question.isAboutReply()
                ? root.putObject("response")
                        .put("statusCode", question.status())
                        .put("contentType", shown.contentType())
                : request;
        if (shown.headers() != null) {
            shown.headers().forEach(message.putObject("headers")::put);
        }
        if (shown.body() != null) {
            message.put(
                    "body",
                    UTF_8.newDecoder()
                            .decode(ByteBuffer.wrap(shown.body().bytes()))
                            .toString());
        }
        return JsonMapper.shared().writeValueAsString(root);
    }
}
