package dev.toolgate.sandbox.doctor;

import static dev.toolgate.sandbox.doctor.Check.Question.CA;

import dev.toolgate.tls.SystemCas;
import dev.toolgate.tls.Trust;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges the gateway's certificate as each kind of program in the sandbox would. */
final class TrustStores {

    private static final List<Program> PROGRAMS = List.of(
            new Program("OpenSSL and Python", true, List.of("SSL_CERT_FILE")),
            new Program("curl", true, List.of("CURL_CA_BUNDLE", "SSL_CERT_FILE")),
            new Program("git", true, List.of("GIT_SSL_CAINFO")),
            new Program("Python requests", false, List.of("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")),
            new Program("Node", false, List.of("NODE_EXTRA_CA_CERTS")));

    /** A program reads the first of its variables that is set; with none, the system's bundle or one of its own. */
    private record Program(String name, boolean usesSystemBundle, List<String> variables) {
        Optional<Path> bundle(Map<String, String> environment) {
            Stream<Path> named = variables.stream()
                    .map(variable -> environment.getOrDefault(variable, ""))
                    .filter(file -> !file.isEmpty())
                    .map(Path::of);
            Stream<Path> system = SystemCas.bundle().stream();
            return (usesSystemBundle ? Stream.concat(named, system) : named).findFirst();
        }
    }

    private TrustStores() {}

    static Check judge(List<X509Certificate> chain, Map<String, String> environment) {
        List<String> trusting = new ArrayList<>();
        List<String> distrusting = new ArrayList<>();
        for (Program program : PROGRAMS) {
            String setting = program.name() + " (" + program.variables().get(0);
            Path bundle = program.bundle(environment).orElse(null);
            try {
                if (bundle != null && Trust.accepts(bundle, chain)) {
                    trusting.add(program.name());
                } else {
                    distrusting.add(setting + ")");
                }
            } catch (IOException e) {
                distrusting.add(setting + ": no certificates can be read from " + bundle + ")");
            }
        }
        if (Trust.jvmAccepts(chain)) {
            trusting.add("the JVM");
        } else {
            distrusting.add("the JVM (-Djavax.net.ssl.trustStore)");
        }
        String fix =
                "Add the gateway's ca.pem to the bundle of each that you use: " + String.join(", ", distrusting) + ".";
        if (trusting.isEmpty()) {
            return CA.fail("No: nothing here trusts " + chain.get(0).getIssuerX500Principal() + ".", fix);
        }
        String by = String.join(", ", trusting);
        return distrusting.isEmpty() ? CA.ok("Yes, by " + by + ".") : CA.warn("Only by " + by + ".", fix);
    }
}
