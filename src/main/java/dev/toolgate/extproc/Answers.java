package dev.toolgate.extproc;

import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.http.LocalReply;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.CommonResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HeadersResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ImmediateResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.type.v3.HttpStatus;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** The parts of Envoy's answers. */
final class Answers {
    private Answers() {}

    /** The gateway's own reply. If Envoy has already begun another, it resets the caller's stream. */
    static ProcessingResponse.Builder immediate(LocalReply reply, Reason reason, String recordId) {
        HeaderMutation.Builder headers = HeaderMutation.newBuilder();
        reply.headers()
                .keySet()
                .forEach(name -> HeaderMaps.set(headers, name, reply.headers().get(name)));
        HeaderMaps.set(headers, "x-toolgate-decision", recordId);
        if (!reply.body().isEmpty()) {
            HeaderMaps.set(headers, "x-content-type-options", "nosniff");
        }
        return ProcessingResponse.newBuilder()
                .setImmediateResponse(ImmediateResponse.newBuilder()
                        .setStatus(HttpStatus.newBuilder().setCodeValue(reply.status()))
                        .setHeaders(headers)
                        .setBody(ByteString.copyFromUtf8(reply.body()))
                        .setDetails(reason.code()));
    }

    /** With a null {@code body}, the message keeps its own. */
    static CommonResponse.Builder change(HeaderMutation.Builder headers, @Nullable ByteString body) {
        CommonResponse.Builder change = CommonResponse.newBuilder();
        if (headers.getSetHeadersCount() + headers.getRemoveHeadersCount() > 0) {
            change.setHeaderMutation(headers);
        }
        return body == null
                ? change
                : change.setBodyMutation(BodyMutation.newBuilder().setBody(body));
    }

    static HeadersResponse toHead(CommonResponse.Builder change) {
        if (change.hasBodyMutation()) {
            change.setStatus(CommonResponse.ResponseStatus.CONTINUE_AND_REPLACE);
        }
        return change.hasHeaderMutation() || change.hasBodyMutation()
                ? HeadersResponse.newBuilder().setResponse(change).build()
                : HeadersResponse.getDefaultInstance();
    }

    static BodyResponse toBody(CommonResponse.Builder change) {
        return BodyResponse.newBuilder().setResponse(change).build();
    }

    /** The dynamic metadata that tells Envoy which address to dial, in the form that OpenKruise's gateway reads. */
    static Struct pin(InetAddress address, int port) {
        Struct.Builder upstream = Struct.newBuilder()
                .putFields("address", text(new Authority(Host.of(address), port).toString()))
                .putFields("ip", text(Addresses.text(address)))
                .putFields("port", text(Integer.toString(port)));
        return nest("agentio.route", nest("upstream", upstream.build()));
    }

    private static Value text(String text) {
        return Value.newBuilder().setStringValue(text).build();
    }

    private static Struct nest(String key, Struct inner) {
        return Struct.newBuilder()
                .putFields(key, Value.newBuilder().setStructValue(inner).build())
                .build();
    }
}
