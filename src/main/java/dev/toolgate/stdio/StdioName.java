package dev.toolgate.stdio;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.manifest.Manifest;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.net.Text;
import java.util.List;
import org.slf4j.LoggerFactory;

/** The name of a stdio server, and the one URL that rules know it by. */
public record StdioName(String text) {
    static final String PATH = "/mcp";

    public StdioName {
        checkArgument(
                text.matches("[A-Za-z0-9][A-Za-z0-9_-]{0,62}"),
                "\"%s\" cannot name a stdio server: it becomes part of a host name, so use up to 63 letters, digits, - and _",
                Text.printable(text));
    }

    public Authority authority() {
        return new Authority(Host.parse(text + Host.STDIO_SUFFIX), 443);
    }

    String url() {
        return "https://" + authority().host() + PATH;
    }

    /** A misspelt name would leave the server's tools open, so that gets a warning. */
    public void warnUnlessNamedBy(List<Manifest> objects) {
        Host host = authority().host();
        if (objects.stream()
                .flatMap(object -> object.scopes().stream())
                .flatMap(scope -> scope.domains().stream())
                .noneMatch(domain -> domain.matches(host))) {
            LoggerFactory.getLogger(StdioName.class)
                    .warn("no profile or guard names {}, so all its tools are allowed", host);
        }
    }
}
