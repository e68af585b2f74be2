package dev.toolgate.source.kubernetes;

import com.google.common.base.Strings;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.OAuthTokenProvider;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A kubeconfig's {@code tokenFile}, which the client ignores. It is read for each request, as it may be rotated. */
final class TokenFile implements OAuthTokenProvider {
    private static final Logger LOG = LoggerFactory.getLogger(TokenFile.class);

    private final Path file;
    private String token;
    private boolean failing;

    private TokenFile(Path file) throws IOException {
        this.file = file;
        token = read();
    }

    /** That of the current context's user, if it has one. */
    static Optional<TokenFile> namedBy(Config config) throws IOException {
        File kubeconfig = config.getCurrentContext() == null ? null : config.getFileWithAuthInfo();
        if (kubeconfig == null) {
            return Optional.empty();
        }
        String user = config.getCurrentContext().getContext().getUser();
        Optional<Path> file = KubeConfigUtils.parseConfig(kubeconfig).getUsers().stream()
                .filter(entry -> entry.getName().equals(user) && entry.getUser() != null)
                .flatMap(entry ->
                        Stream.ofNullable(Strings.emptyToNull(entry.getUser().getTokenFile())))
                .map(kubeconfig.toPath()::resolveSibling)
                .findFirst();
        return file.isEmpty() ? Optional.empty() : Optional.of(new TokenFile(file.get()));
    }

    @Override
    public synchronized String getToken() {
        try {
            token = read();
            failing = false;
        } catch (IOException e) {
            if (!failing) {
                LOG.warn("keeping the last token: {}", e.toString());
            }
            failing = true;
        }
        return token;
    }

    private String read() throws IOException {
        String text = Files.readString(file).strip();
        if (text.isEmpty()) {
            throw new IOException("the tokenFile " + file + " is empty");
        }
        return text;
    }
}
