package dev.toolgate.stdio;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Sets;
import dev.toolgate.net.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * A file of {@code mcpServers}.
 *
 * @param forAgent the same file, with a URL in place of each stdio server's command
 * @param withheld the variables of this process that servers' {@code env} draws on
 */
public record McpConfig(List<ServerCommand> servers, String forAgent, Set<String> withheld) {
    private static final String SERVERS = "mcpServers";
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(?:env:)?(\\w+)(?::-([^}]*))?}");

    /** These hold no secret, and the agent needs them. */
    private static final Set<String> COMMON =
            Set.of("HOME", "LANG", "LOGNAME", "PATH", "PWD", "SHELL", "TERM", "TMPDIR", "USER");

    public static McpConfig read(Path file, Map<String, String> variables) throws IOException {
        JsonMapper json = JsonMapper.builder()
                .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .build();
        try {
            JsonNode entries = json.readTree(Files.readAllBytes(file)).path(SERVERS);
            checkArgument(entries.isObject(), "it has no object \"%s\"", SERVERS);
            Reader reader = new Reader(variables);
            ObjectNode forAgent = json.createObjectNode();
            ObjectNode shown = forAgent.putObject(SERVERS);
            entries.properties().forEach(entry -> reader.read(entry.getKey(), entry.getValue(), shown));
            return new McpConfig(
                    List.copyOf(reader.servers),
                    forAgent.toPrettyString() + "\n",
                    Set.copyOf(Sets.difference(reader.drawnOn, COMMON)));
        } catch (JacksonException e) {
            // Its message quotes the file, which holds keys.
            String line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr();
            throw new IOException(file + line + ": this is not valid JSON, or a key is repeated");
        } catch (IllegalArgumentException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
        }
    }

    private static final class Reader {
        private final Map<String, String> variables;
        private final List<ServerCommand> servers = new ArrayList<>();
        private final Set<String> drawnOn = new HashSet<>();

        Reader(Map<String, String> variables) {
            this.variables = variables;
        }

        void read(String key, JsonNode entry, ObjectNode shown) {
            String where = SERVERS + "." + Text.printable(key);
            checkArgument(entry.has("command") != entry.has("url"), "%s needs either a command or a url", where);
            if (entry.path("disabled").asBoolean(false)) {
                return;
            }
            ObjectNode copy = (ObjectNode) entry.deepCopy();
            shown.set(key, copy);
            if (entry.has("command")) {
                ServerCommand server = server(new StdioName(key), entry, where);
                checkArgument(
                        servers.stream()
                                .noneMatch(other -> other.name()
                                        .authority()
                                        .equals(server.name().authority())),
                        "%s differs from another name only in case",
                        where);
                servers.add(server);
                copy.remove(List.of("command", "args", "env", "cwd"));
                copy.put("type", "http").put("url", server.name().url());
            }
        }

        private ServerCommand server(StdioName name, JsonNode entry, String where) {
            checkArgument(!entry.has("envFile"), "%s.envFile is not supported; use env", where);
            checkArgument(!entry.hasNonNull("args") || entry.get("args").isArray(), "%s.args must be a list", where);
            checkArgument(!entry.hasNonNull("env") || entry.get("env").isObject(), "%s.env must be an object", where);
            Set<String> shared = new HashSet<>();
            List<String> command = new ArrayList<>(List.of(text(entry.get("command"), where + ".command", shared)));
            checkArgument(!command.get(0).isEmpty(), "%s.command is empty", where);
            entry.path("args").forEach(argument -> command.add(text(argument, where + ".args", shared)));
            Map<String, String> environment = new HashMap<>();
            for (Map.Entry<String, JsonNode> variable : entry.path("env").properties()) {
                checkArgument(
                        variable.getKey().matches("[^=\\x00]+"), "%s.env has a key that cannot name a variable", where);
                environment.put(variable.getKey(), text(variable.getValue(), where + ".env", drawnOn));
            }
            String folder = entry.hasNonNull("cwd") ? text(entry.get("cwd"), where + ".cwd", shared) : ".";
            checkArgument(Files.isDirectory(Path.of(folder)), "%s.cwd is not a folder", where);
            return new ServerCommand(name, servers.size() + 1, List.copyOf(command), Map.copyOf(environment), folder);
        }

        private String text(JsonNode value, String where, Set<String> used) {
            checkArgument(
                    value.isValueNode() && !value.isNull() && value.asString().indexOf(0) < 0,
                    "%s must hold text",
                    where);
            return VARIABLE.matcher(value.asString()).replaceAll(reference -> {
                String found = variables.getOrDefault(reference.group(1), reference.group(2));
                checkArgument(found != null, "%s needs the variable %s, which is not set", where, reference.group(1));
                used.add(reference.group(1));
                return Matcher.quoteReplacement(found);
            });
        }
    }
}
