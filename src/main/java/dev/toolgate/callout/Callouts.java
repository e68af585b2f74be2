package dev.toolgate.callout;

import com.google.common.base.Utf8;
import com.google.common.collect.Maps;
import dev.toolgate.enforce.CalloutSource;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.callout.CalloutQuestion;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Asks the operator's providers. Each question is one POST, which is neither repeated nor redirected. */
public final class Callouts implements CalloutSource {
    public static final int MAX_REPLY = 1 << 20;

    private static final List<OutboundHttp.Header> HEADERS =
            List.of(new OutboundHttp.Header("content-type", "application/json"));

    /** A provider, and the way to it. */
    public record Client(CalloutProvider provider, OutboundHttp http) {}

    private final Map<String, Client> clients;

    public Callouts(List<Client> clients) {
        this.clients = Maps.uniqueIndex(clients, client -> client.provider().name());
    }

    @Override
    public CompletableFuture<CalloutAnswer> ask(CalloutQuestion question, int ordinal) {
        Client client = clients.get(question.provider());
        if (client == null) {
            return NONE.ask(question, ordinal);
        }
        CalloutProvider provider = client.provider();
        try {
            CompletableFuture<OutboundHttp.Outcome> sent = client.http()
                    .send(new OutboundHttp.Request(
                            "POST",
                            provider.url(),
                            HEADERS,
                            QuestionJson.write(question, ordinal),
                            provider.timeout()));
            CompletableFuture<CalloutAnswer> answer =
                    sent.thenApply(outcome -> answer(outcome, question.isAboutReply()));
            // Once its caller has hung up, no quota counts the memory that the question takes.
            Future<?> unused = answer.whenComplete((given, failure) -> sent.cancel(false));
            return answer;
        } catch (CharacterCodingException e) {
            return CompletableFuture.completedFuture(new CalloutAnswer.Failed("the body is not UTF-8"));
        }
    }

    private static CalloutAnswer answer(OutboundHttp.Outcome outcome, boolean aboutReply) {
        if (!(outcome instanceof OutboundHttp.Reply reply) || reply.status() / 100 != 2) {
            return new CalloutAnswer.Failed(outcome.toString());
        }
        return Utf8.encodedLength(reply.body()) > MAX_REPLY
                ? new CalloutAnswer.Failed("its answer is over 1 MiB")
                : AnswerJson.read(reply.body(), aboutReply);
    }
}
