package dev.toolgate.extproc;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.decision.Reason;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.HeaderSendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.CommonResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProtocolConfiguration;
import io.envoyproxy.envoy.service.ext_proc.v3.StreamedBodyResponse;

/** What is known of how Envoy sends bodies. From version 1.34 on, its first message says how it is set up. */
final class BodyModes {
    static final String OVERRIDES = "allow_mode_override must be on, and allowed_override_modes empty";

    private final ProtocolConfiguration config;
    private final boolean stated;
    private boolean overridden;

    BodyModes(ProcessingRequest first) {
        config = first.getProtocolConfig();
        stated = first.hasProtocolConfig();
    }

    static RejectedException failure(String detail) {
        return RejectedException.failed(Reason.ENVOY_FAILED, 500, detail);
    }

    /** Asks for those bodies, for the reply's head and for trailers. Each override replaces the one before. */
    static ProcessingMode override(BodySendMode request, BodySendMode reply) {
        return ProcessingMode.newBuilder()
                .setRequestBodyMode(request)
                .setRequestTrailerMode(HeaderSendMode.SEND)
                .setResponseHeaderMode(HeaderSendMode.SEND)
                .setResponseBodyMode(reply)
                .setResponseTrailerMode(HeaderSendMode.SEND)
                .build();
    }

    /** Refuses if Envoy has a setting under which it ignores every override. */
    void requireOverrides() throws RejectedException {
        if (isFullDuplex()) {
            throw failure(
                    "a rule needs a body, but Envoy's request_body_mode or response_body_mode is FULL_DUPLEX_STREAMED");
        }
        if (config.getSendBodyWithoutWaitingForHeaderResponse()) {
            throw failure("a rule needs a body, but Envoy has send_body_without_waiting_for_header_response on");
        }
    }

    /** In that mode Envoy keeps no copy of a body, so the stream must last as long as the request. */
    boolean isFullDuplex() {
        return config.getRequestBodyMode() == BodySendMode.FULL_DUPLEX_STREAMED
                || config.getResponseBodyMode() == BodySendMode.FULL_DUPLEX_STREAMED;
    }

    /** Whether Envoy has shown that it takes overrides. */
    boolean isOverridden() {
        return overridden;
    }

    /** Whether Envoy holds a request for its body, even if it ignores overrides. */
    boolean buffersRequests() {
        return config.getRequestBodyMode() == BodySendMode.BUFFERED;
    }

    /** Whether Envoy is sure to hold a reply for its body when it is asked to. */
    boolean buffersReplies() {
        return overridden || config.getResponseBodyMode() == BodySendMode.BUFFERED;
    }

    /**
     * A whole body that trailers follow is not marked as the end. Under the mode NONE, Envoy sends only what it was asked
     * for, which is the whole.
     */
    boolean isWholeReply(HttpBody body) {
        return body.getEndOfStream()
                || buffersReplies()
                || (stated && config.getResponseBodyMode() == BodySendMode.NONE);
    }

    /** Whether Envoy is sure to send a reply's body when it is asked to. */
    boolean sendsReplies() {
        return overridden || config.getResponseBodyMode() != BodySendMode.NONE;
    }

    /**
     * Takes the request's body that was asked for, and refuses if it may be only a part. A whole body that trailers
     * follow is not marked as the end either.
     */
    void received(HttpBody body, long declaredSize) throws RejectedException {
        overridden = config.getRequestBodyMode() == BodySendMode.NONE;
        boolean whole = body.getEndOfStream()
                || (declaredSize >= 0
                        ? declaredSize == body.getBody().size()
                        : stated && (overridden || buffersRequests()));
        if (!whole) {
            throw failure(
                    "Envoy sent a part of the body: its request_body_mode must be NONE or BUFFERED, not STREAMED or BUFFERED_PARTIAL, and "
                            + OVERRIDES);
        }
    }

    /** The answer that leaves a part of a body as it is. */
    BodyResponse unchanged(HttpBody part, boolean ofRequest) {
        if ((ofRequest ? config.getRequestBodyMode() : config.getResponseBodyMode())
                != BodySendMode.FULL_DUPLEX_STREAMED) {
            return BodyResponse.getDefaultInstance();
        }
        return BodyResponse.newBuilder()
                .setResponse(CommonResponse.newBuilder()
                        .setBodyMutation(BodyMutation.newBuilder()
                                .setStreamedResponse(StreamedBodyResponse.newBuilder()
                                        .setBody(part.getBody())
                                        .setEndOfStream(part.getEndOfStream()))))
                .build();
    }
}
