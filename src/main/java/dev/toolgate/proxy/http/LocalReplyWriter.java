package dev.toolgate.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Statuses;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The gateway's own replies. Each is recorded before it is sent, and carries the id of its record. */
public final class LocalReplyWriter {
    private static final AsciiString DECISION_HEADER = AsciiString.cached("X-Toolgate-Decision");

    /** After these, what else the caller has sent or is sending is not worth reading. */
    private static final Set<Reason> END_THE_CONNECTION = EnumSet.of(
            Reason.BAD_REQUEST,
            Reason.HEAD_TOO_LARGE,
            Reason.BODY_TOO_LARGE,
            Reason.BODY_MEMORY_FULL,
            Reason.CALLER_TIMEOUT);

    private LocalReplyWriter() {}

    /** Answers a request and gives up its stream. */
    public static void deny(HttpStream stream, HttpMethod method, Verdict.Deny denial, DecisionRecorder recorder) {
        Reason reason = denial.decision().reason();
        if (reason == Reason.CALLER_HUNG_UP) {
            recorder.record(denial, 0);
            stream.abort();
            return;
        }
        LocalReply reply = LocalReply.of(denial.denial());
        send(
                stream,
                method,
                reply,
                recorder.record(denial, reply.status()),
                END_THE_CONNECTION.contains(reason) || method.equals(HttpMethod.CONNECT));
    }

    static void send(HttpStream stream, HttpMethod method, LocalReply reply, String recordId, boolean last) {
        byte[] body = reply.body().getBytes(UTF_8);
        HttpResponse head = head(reply, body, recordId);
        if (last) {
            head.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        }
        boolean withBody = body.length > 0 && Statuses.hasBody(method, head.status());
        stream.send(head, !withBody);
        if (withBody) {
            stream.send(new DefaultLastHttpContent(Unpooled.wrappedBuffer(body)));
        }
        stream.flush();
        stream.close();
    }

    /** Answers a connection that has not been read from, and closes it soon: it is holding a descriptor. */
    public static void sendAndClose(Channel channel, Verdict.Deny denial, DecisionRecorder recorder) {
        LocalReply answer = LocalReply.of(denial.denial());
        byte[] body = answer.body().getBytes(UTF_8);
        HttpResponse head = head(answer, body, recorder.record(denial, answer.status()));
        head.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        channel.pipeline().addLast(new HttpResponseEncoder());
        channel.write(head);
        channel.write(new DefaultLastHttpContent(Unpooled.wrappedBuffer(body)));
        Channels.closeGently(channel, Duration.ofSeconds(1));
        channel.eventLoop().schedule(() -> channel.close(), 250, TimeUnit.MILLISECONDS);
    }

    private static HttpResponse head(LocalReply answer, byte[] body, String id) {
        HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(answer.status()));
        answer.headers().forEach(head.headers()::add);
        head.headers().set(DECISION_HEADER, id);
        if (Statuses.hasBody(HttpMethod.GET, head.status())) {
            head.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, body.length);
            if (body.length > 0) {
                head.headers().set("x-content-type-options", "nosniff");
            }
        }
        return head;
    }
}
