package dev.toolgate.sandbox.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Bytes;
import dev.toolgate.tls.SystemCas;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Files that the sandbox sees in place of the machine's, so that programs work there whatever their environment. */
final class Substitutes {
    private static final Path ROOT = Path.of("/");

    /** Where version managers and distributions keep runtimes that need not be on PATH. */
    private static final List<String> SYSTEM_PREFIXES = List.of("usr", "usr/local", "usr/lib/jvm/*");

    private static final List<String> HOME_PREFIXES = List.of(
            ".pyenv/versions/*",
            ".local/share/uv/python/*",
            ".nvm/versions/node/*",
            ".volta/tools/image/node/*",
            ".sdkman/candidates/java/*",
            ".asdf/installs/*/*",
            ".local/share/mise/installs/*/*");

    private static final Pattern PROGRAM_FOLDER = Pattern.compile("(?<![^\\s'\"=])[^\\s'\"=]*/bin(?=/)");
    private static final Pattern SSH_INCLUDE = Pattern.compile("(?im)^\\s*Include[\\s=]+(.*)$");

    /** Each environment has a certifi of its own, and covering those would stop pip from replacing them. */
    private static final String PYTHON = """


            # Added by toolgate run: whoever trusts certifi's CAs trusts the sandbox's too.
            def _toolgate_load(self, cafile=None, capath=None, cadata=None):
                _SSLContext.load_verify_locations(self, cafile, capath, cadata)
                if cafile is not None and os.path.basename(os.fsdecode(cafile)) == "cacert.pem":
                    _SSLContext.load_verify_locations(self, "%s")

            SSLContext.load_verify_locations = _toolgate_load
            """;

    /** Node's CAs are compiled in, and only a variable adds to them. Its permission model would refuse the preload. */
    private static final String NODE = """
            #!%s -p
            # Stands in for Node under toolgate run, so that it trusts the sandbox's CA in any environment.
            [[ $NODE_EXTRA_CA_CERTS ]] || export NODE_EXTRA_CA_CERTS=%s
            node=%s
            [[ "$* $NODE_OPTIONS" == *-permission* ]] || set -- --require "$node.cjs" "$@"
            exec -a "$0" "$node" "$@"
            """;

    /** npm and others find their files by the path of Node. */
    private static final String NODE_PRELOAD = """
            process.execPath = process.argv[0] = Buffer.from('%s', 'hex').toString();
            if (process.execArgv[1] === __filename) process.execArgv.splice(0, 2);
            """;

    private final Path folder;
    private final ClientSettings settings;
    private final Programs programs;
    private final List<Path> hidden;
    private final Map<Path, Path> sources = new LinkedHashMap<>();

    private Substitutes(Path folder, ClientSettings settings, Programs programs, List<Path> hidden) {
        this.folder = folder;
        this.settings = settings;
        this.programs = programs;
        this.hidden = hidden;
    }

    /** Writes the substitutes into a new folder, and returns the file to mount at each real path. */
    static Map<Path, Path> write(
            Path folder, ClientSettings settings, Set<Path> prefixes, Programs programs, List<Path> hidden)
            throws IOException {
        Substitutes all = new Substitutes(Files.createDirectory(folder), settings, programs, hidden);
        for (String bundle : SystemCas.BUNDLES) {
            all.replace(ROOT, bundle, settings.bundle());
        }
        for (Path prefix : prefixes) {
            all.replace(prefix, "ssl/cacert.pem", settings.bundle()); // conda's OpenSSL
            all.replace(prefix, "lib/security/cacerts", settings.trustStore());
            all.replace(prefix, "jre/lib/security/cacerts", settings.trustStore());
            for (Path module : all.pending(prefix, "{lib,lib64}/python3*/ssl.py")) {
                all.python(module);
            }
            for (Path node : all.pending(prefix, "bin/node")) {
                all.node(node);
            }
        }
        all.replace(ROOT, "etc/resolv.conf", Files.writeString(all.newPath(), Capture.RESOLV_CONF));
        all.ssh(ROOT.resolve("etc/ssh"), "ssh_config", new HashSet<>());
        return all.sources;
    }

    /** The folders in which the runtimes that the command is likely to start are installed. */
    static Set<Path> prefixes(List<String> command) {
        List<Path> programs = new ArrayList<>(Programs.ON_PATH.folders());
        Collections.addAll(programs, Path.of(".venv/bin"), Path.of("venv/bin"), Path.of("/usr/bin"));
        command.forEach(
                word -> PROGRAM_FOLDER.matcher(word).results().forEach(match -> programs.add(Path.of(match.group()))));
        Set<Path> prefixes = new LinkedHashSet<>();
        for (Path folder : programs) {
            prefixes.addAll(User.find(folder, ".."));
            for (String runtime : List.of("python3", "node", "java")) {
                User.find(folder, runtime)
                        .forEach(real -> prefixes.addAll(User.find(requireNonNull(real.getParent()), "..")));
            }
        }
        prefixes.addAll(systemPrefixes());
        HOME_PREFIXES.forEach(pattern -> prefixes.addAll(User.find(User.home(), pattern)));
        prefixes.add(Path.of(System.getenv().getOrDefault("JAVA_HOME", System.getProperty("java.home"))));
        return prefixes;
    }

    static Set<Path> systemPrefixes() {
        Set<Path> prefixes = new LinkedHashSet<>();
        SYSTEM_PREFIXES.forEach(pattern -> prefixes.addAll(User.find(ROOT, pattern)));
        return prefixes;
    }

    private void replace(Path base, String pattern, Path source) {
        pending(base, pattern).forEach(file -> sources.put(file, source));
    }

    /** The files that fit the pattern, are in sight, and have no substitute yet. */
    private List<Path> pending(Path base, String pattern) {
        return User.find(base, pattern).stream()
                .filter(file -> Files.isRegularFile(file) && Files.isReadable(file) && !sources.containsKey(file))
                .filter(file -> hidden.stream().noneMatch(file::startsWith))
                .distinct()
                .toList();
    }

    private Path newPath() {
        return folder.resolve(Integer.toString(sources.size()));
    }

    private void python(Path module) throws IOException {
        Optional<Path> bundle = SystemCas.bundle();
        if (bundle.isPresent()) {
            Path copy = Files.write(
                    newPath(),
                    Bytes.concat(
                            Files.readAllBytes(module),
                            PYTHON.formatted(bundle.get()).getBytes(UTF_8)));
            // Python keeps what it compiled for as long as the source has the same time and size.
            sources.put(module, Files.setLastModifiedTime(copy, Files.getLastModifiedTime(module)));
        }
    }

    /** The real program moves to a folder that has its libraries beside it, as its own had. */
    private void node(Path node) throws IOException {
        if (!node.endsWith("bin/node")) {
            return; // a version manager's launcher
        }
        Path prefix = Files.createTempDirectory(folder, "node");
        Path moved =
                Files.createFile(Files.createDirectory(prefix.resolve("bin")).resolve("node"));
        Files.createSymbolicLink(prefix.resolve("lib"), node.resolveSibling("../lib"));
        Files.writeString(
                prefix.resolve("bin/node.cjs"),
                NODE_PRELOAD.formatted(HexFormat.of().formatHex(node.toString().getBytes(UTF_8))));
        Path script = Files.writeString(
                prefix.resolve("start"),
                NODE.formatted(
                        programs.require("bash", "bash"),
                        ClientSettings.quoted(settings.bundle()),
                        ClientSettings.quoted(moved)));
        // The temporary folder may be mounted noexec.
        if (script.toFile().setExecutable(true) && Files.isExecutable(script)) {
            sources.put(moved, node);
            sources.put(node, script);
        }
    }

    /** ssh refuses an included file unless it is root's or the user's, and in the sandbox root's files are nobody's. */
    private void ssh(Path base, String pattern, Set<Path> seen) throws IOException {
        for (Path file : pending(pattern.startsWith("/") ? ROOT : base, pattern)) {
            if (seen.add(file)) {
                byte[] content = Files.readAllBytes(file);
                if (!User.owns(file)) {
                    sources.put(file, Files.write(Files.createTempFile(folder, "ssh", null), content));
                }
                for (MatchResult include : SSH_INCLUDE
                        .matcher(new String(content, UTF_8))
                        .results()
                        .toList()) {
                    for (String included : Splitter.on(CharMatcher.whitespace())
                            .omitEmptyStrings()
                            .split(include.group(1))) {
                        ssh(base, CharMatcher.is('"').trimFrom(included), seen);
                    }
                }
            }
        }
    }
}
