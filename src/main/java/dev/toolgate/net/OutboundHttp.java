package dev.toolgate.net;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Sends the gateway's own HTTP requests. It follows no redirect, and sends nothing twice. */
public interface OutboundHttp {
    /** The outcome is a {@link Reply} or a {@link Failure}, never an exception. */
    CompletableFuture<Outcome> send(Request request);

    /** Header names are in lower case, and each character of a value stands for one byte. */
    record Request(String method, URI url, List<Header> headers, String body, Duration timeout) {
        /** The URL's scheme, host and port, for logs. The other parts often hold a token. */
        public String site() {
            return url.getScheme() + "://" + url.getRawAuthority().replaceFirst(".*@", "");
        }

        @Override
        public String toString() {
            return method + " " + site();
        }
    }

    record Header(String name, String value) {}

    sealed interface Outcome {}

    /** {@code body} is cut after 64 KiB, unless its sender reads more. */
    record Reply(int status, String body) implements Outcome {
        @Override
        public String toString() {
            return "status " + status;
        }
    }

    /** {@code lasting} is true for a permanent failure, which is not worth a retry. */
    record Failure(String why, boolean lasting) implements Outcome {
        @Override
        public String toString() {
            return why;
        }
    }
}
