package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.collect.Streams;
import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One shape of secret.
 *
 * @param kind what a denial calls it
 * @param prefixes how it can begin, each of three characters or more
 * @param pattern matches from that beginning
 */
record SecretFormat(String kind, List<String> prefixes, Pattern pattern) {
    /** A short prefix also turns up inside words and base64. An escape before it is no part of a word. */
    private static final String START = "(?:(?<![A-Za-z0-9])|(?<=%\\p{XDigit}{2})|(?<=\\\\u\\p{XDigit}{4}))";

    private static final String END = "(?![A-Za-z0-9])";
    private static final String MODEL = "a model provider's key";

    static final List<SecretFormat> KNOWN = List.of(
            of("an AWS access key", START + "A[KS]IA[A-Z0-9]{16}" + END, "AKIA", "ASIA"),
            of("a GitHub token", "gh[pousr]_[A-Za-z0-9]{36,}+", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
            of("a GitHub token", "github_pat_\\w{40,}+", "github_pat_"),
            of("a GitLab token", "glpat-[\\w-]{20,}+", "glpat-"),
            of("a Slack token", "(?:xox[abeprs]|xapp)-\\d[A-Za-z0-9-]{10,}+", "xox", "xapp-"),
            of(
                    MODEL,
                    START + "sk-(?:(?:ant-[a-z]{3,5}\\d\\d|proj|svcacct|admin|or-v1)-[\\w-]{20,}+|[A-Za-z0-9]{48}" + END
                            + ")",
                    "sk-"),
            of(MODEL, START + "AIza[\\w-]{35}(?![\\w-])", "AIza"),
            of(
                    MODEL,
                    START + "(?:hf_[A-Za-z0-9]{34}|gsk_[A-Za-z0-9]{52}|xai-[A-Za-z0-9]{80})" + END,
                    "hf_",
                    "gsk_",
                    "xai-"),
            // It takes no quotation mark, so a key that is cut short still ends with its JSON string.
            of(
                    "a private key",
                    "BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?<=-----BEGIN .{16,42})(?=(?:\\s|\\\\[nr])*+[A-Za-z0-9+/]{3})"
                            + "(?:[\\w+/=\\s\\\\:,.]++|-(?!----))*+(?:-----END [A-Z ]{0,40})?",
                    "BEGIN "));

    /** URL encoders differ in what they leave alone: Java's, RFC 3986's, Go's for queries, Python's and JavaScript's. */
    private static final List<Escaper> URL_ENCODERS = List.of(
            new PercentEscaper("-._*", true),
            new PercentEscaper("-._~", false),
            new PercentEscaper("-._~", true),
            new PercentEscaper("-._~/", false),
            new PercentEscaper("-._~!*'()", false));

    private static final Pattern ESCAPE = Pattern.compile("%\\p{XDigit}{2}|\\\\u\\p{XDigit}{4}");

    private static SecretFormat of(String kind, String pattern, String... prefixes) {
        return new SecretFormat(kind, List.of(prefixes), Pattern.compile(pattern));
    }

    /** A credential as it is, escaped, and in base64 at each of the three offsets that it can have in a longer text. */
    static Stream<SecretFormat> held(String credential) {
        byte[] bytes = credential.getBytes(UTF_8);
        Stream<String> base64 = IntStream.range(0, 3)
                .mapToObj(skip -> Arrays.copyOfRange(bytes, skip, bytes.length - (bytes.length - skip) % 3))
                .flatMap(whole -> Stream.of(Base64.getEncoder(), Base64.getUrlEncoder())
                        .map(encoder -> encoder.encodeToString(whole)));
        String wellFormed = new String(bytes, UTF_8);
        Stream<String> escaped = Stream.concat(
                        URL_ENCODERS.stream().map(encoder -> encoder.escape(wellFormed)),
                        Stream.of(inAsciiJson(wellFormed)))
                .flatMap(form -> Stream.of(
                        form,
                        ESCAPE.matcher(form)
                                .replaceAll(escape -> Matcher.quoteReplacement(Ascii.toLowerCase(escape.group())))));
        return Streams.concat(Stream.of(new String(bytes, ISO_8859_1)), escaped, base64)
                .distinct()
                .map(form -> of("a credential that the gateway holds", Pattern.quote(form), form));
    }

    /** With each character beyond ASCII as a Unicode escape, which {@link Unescaped} does not resolve. */
    private static String inAsciiJson(String text) {
        return text.chars()
                .mapToObj(c -> c <= Ascii.MAX ? Character.toString(c) : "\\u%04X".formatted(c))
                .collect(Collectors.joining());
    }
}
