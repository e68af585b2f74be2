package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** One end of a connection, for saying exact bytes. Each character of a string is one byte. */
public record Wire(Socket socket, InputStream in) implements Closeable {
    private static final int PATIENCE_MILLIS = 20_000;

    public static Wire on(Socket socket) throws IOException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        socket.setTcpNoDelay(true);
        return new Wire(socket, socket.getInputStream());
    }

    public Wire send(String bytes) throws IOException {
        return send(bytes.getBytes(ISO_8859_1));
    }

    public Wire send(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
        socket.getOutputStream().flush();
        return this;
    }

    public Message head() throws IOException {
        return Message.readHead(in);
    }

    public Message reply() throws IOException {
        Message head = head();
        if (head == null) {
            throw new EOFException("closed with no reply");
        }
        return head.readBody(in, true);
    }

    public Message ask(String request) throws IOException {
        return send(request).reply();
    }

    public String chunk() throws IOException {
        return new String(Message.readChunk(in), ISO_8859_1);
    }

    public String read(int bytes) throws IOException {
        return new String(in.readNBytes(bytes), ISO_8859_1);
    }

    /** Waits for the peer to end the connection, and returns what came before that. */
    public String untilClosed() throws IOException {
        ByteArrayOutputStream rest = new ByteArrayOutputStream();
        try {
            in.transferTo(rest);
        } catch (SocketException | SSLException reset) {
            // A reset is an end too; a timeout is not caught.
        }
        return rest.toString(ISO_8859_1);
    }

    /** Starts TLS on this connection, as a client. */
    public Wire tls(SSLContext trust, String serverName, String... protocols) throws IOException {
        SSLSocket tls = (SSLSocket) trust.getSocketFactory().createSocket(socket, serverName, socket.getPort(), true);
        SSLParameters parameters = tls.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        parameters.setApplicationProtocols(protocols);
        tls.setSSLParameters(parameters);
        tls.startHandshake();
        return on(tls);
    }

    public X509Certificate certificate() throws IOException {
        return (X509Certificate) ((SSLSocket) socket).getSession().getPeerCertificates()[0];
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
