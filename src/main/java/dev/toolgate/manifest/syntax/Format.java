package dev.toolgate.manifest.syntax;

import java.util.regex.Pattern;

/** The shapes that Kubernetes and the CRDs demand of names. */
public record Format(int maxLength, Pattern pattern, String description) {
    private static final String DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    private static final String DNS_NAME = DNS_LABEL + "(\\." + DNS_LABEL + ")*";
    private static final String LABEL = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

    public static final Format NAME = of(253, DNS_NAME, "an object name: lower-case letters, digits, - and .");
    public static final Format KIND = of(63, "[A-Za-z][-A-Za-z0-9]*", "a kind: ASCII letters and digits");
    public static final Format NAMESPACE = of(63, DNS_LABEL, "a namespace: lower-case letters, digits and -");
    public static final Format ENTRY_NAME = of(63, DNS_LABEL, "a name of lower-case letters, digits and -");
    public static final Format LABEL_KEY = of(
            317, "(" + DNS_NAME + "/)?" + LABEL, "a label key: letters, digits, -, _ and ., after an optional domain/");
    public static final Format LABEL_VALUE =
            of(63, "(" + LABEL + ")?", "a label value: letters and digits, with -, _ and . between them");
    public static final Format PIN = of(71, "sha256:[0-9a-f]{64}", "a digest as toolgate pin prints it");
    public static final Format HEADER = of(256, "[A-Za-z0-9!#$%&'*+\\-.^_|~]+", "a header name");
    public static final Format LOWER_CASE_HEADER = of(256, "[a-z0-9!#$%&'*+\\-.^_|~]+", "a header name in lower case");
    public static final Format QUERY_KEY = of(256, "[A-Za-z0-9!$&'()*+,\\-./:;=?@_~\\[\\]]+", "a query parameter name");
    public static final Format SCHEME = of(32, "[a-zA-Z][a-zA-Z0-9+\\-.]*", "a scheme, such as https");

    private static Format of(int maxLength, String pattern, String description) {
        return new Format(maxLength, Pattern.compile(pattern), description);
    }

    public boolean accepts(String text) {
        return text.length() <= maxLength && pattern.matcher(text).matches();
    }
}
