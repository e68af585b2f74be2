package dev.toolgate.tls;

import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;

/** The files of a gRPC listener that serves only clients whose certificate comes from {@code clientCa}. */
public record MutualTls(Path certificate, Path key, Path clientCa) {
    public SslContext serverContext() throws IOException {
        List<X509Certificate> chain = Pem.certificates(certificate);
        return Contexts.build(
                SslContextBuilder.forServer(Pem.keyOf(chain.get(0), key), chain)
                        .trustManager(Pem.certificates(clientCa))
                        .clientAuth(ClientAuth.REQUIRE),
                Contexts.FASTEST,
                List.of(ApplicationProtocolNames.HTTP_2));
    }
}
