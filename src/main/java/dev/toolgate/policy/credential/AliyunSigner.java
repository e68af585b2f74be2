package dev.toolgate.policy.credential;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.hash.HashCode;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.input.Request;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Signs one request in one of Alibaba Cloud's schemes, keeping its dates and nonces. Each character of any text here
 * stands for one byte.
 */
final class AliyunSigner {
    static final String ACS3 = "ACS3-HMAC-SHA256";
    static final String OSS4 = "OSS4-HMAC-SHA256";

    private static final Set<String> RPC_CREDENTIALS = Set.of("AccessKeyId", "SecurityToken", "Signature");

    /** {@code BUCKET.oss-REGION.…} or {@code BUCKET.REGION.oss.…}. Any other host has the bucket in its paths. */
    private static final Pattern BUCKET_HOST = Pattern.compile("([^.]+)\\.(?:oss-[^.]+|[^.]+\\.oss)\\..+");

    private final Request request;
    private final Token.Sts keys;
    private final SortedMap<String, String> headers = new TreeMap<>();
    private final List<HeaderChange> changes = new ArrayList<>();

    /** The signature covers the {@code earlier} changes, as the origin will see them. */
    AliyunSigner(Request request, List<HeaderChange> earlier, Token.Sts keys) {
        this.request = request;
        this.keys = keys;
        request.headers().forEach("", (name, value) -> headers.merge(name, value, (a, b) -> a + "," + b));
        earlier.forEach(change -> headers.compute(
                change.name(),
                (name, old) -> change.append() && old != null ? old + "," + change.value() : change.value()));
    }

    List<HeaderChange> acs3() {
        set("x-acs-accesskey-id", keys.accessKeyId());
        set("x-acs-security-token", keys.securityToken());
        Predicate<String> signed =
                name -> name.startsWith("x-acs-") || name.equals("host") || name.equals("content-type");
        String names = headers.keySet().stream().filter(signed).collect(joining(";"));
        String canonical = lines(
                request.method(),
                request.path().replace("+", "%20").replace("*", "%2A").replace("%7E", "~"),
                canonicalQuery(Form.decode(request.query())),
                block(signed),
                names,
                header("x-acs-content-sha256"));
        HashCode signature = hash(Hashing.hmacSha256(bytes(keys.accessKeySecret())), lines(ACS3, sha256(canonical)));
        set(
                "authorization",
                ACS3 + " Credential=" + keys.accessKeyId() + ",SignedHeaders=" + names + ",Signature=" + signature);
        return changes;
    }

    List<HeaderChange> roa() {
        if (headers.containsKey("x-acs-accesskey-id")) { // only some SDKs send it
            set("x-acs-accesskey-id", keys.accessKeyId());
        }
        set("x-acs-security-token", keys.securityToken());
        String query = Form.decode(request.query())
                .sorted(Form.Pair.ORDER)
                .map(Form.Pair::bareIfEmpty)
                .collect(joining("&"));
        String canonical = lines(
                request.method(),
                header("accept"),
                header("content-md5"),
                header("content-type"),
                header("date"),
                block(name -> name.startsWith("x-acs-")) + request.path() + (query.isEmpty() ? "" : "?" + query));
        set("authorization", "acs " + keys.accessKeyId() + ":" + hmacSha1(keys.accessKeySecret(), canonical));
        return changes;
    }

    /** {@code declared} are the client's {@code AdditionalHeaders}, in lower case. */
    List<HeaderChange> oss4(String region, List<String> declared) {
        set("x-oss-security-token", keys.securityToken());
        Predicate<String> always =
                name -> name.startsWith("x-oss-") || name.equals("content-type") || name.equals("content-md5");
        Set<String> additional =
                declared.stream().filter(always.negate()).collect(Collectors.toCollection(TreeSet::new));
        Matcher bucket = BUCKET_HOST.matcher(request.authority().host().text());
        String canonical = lines(
                request.method(),
                (bucket.matches() ? "/" + bucket.group(1) : "")
                        + Form.escape(WireText.unescape(request.path())).replace("%2F", "/"),
                Form.decode(request.query())
                        .map(Form.Pair::escaped)
                        .sorted(Form.Pair.ORDER)
                        .map(Form.Pair::bareIfEmpty)
                        .collect(joining("&")),
                block(always.or(additional::contains)),
                String.join(";", additional),
                headers.getOrDefault("x-oss-content-sha256", "UNSIGNED-PAYLOAD"));

        String date = header("x-oss-date");
        List<String> parts = List.of(Ascii.truncate(date, "yyyyMMdd".length(), ""), region, "oss", "aliyun_v4_request");
        byte[] key = bytes("aliyun_v4" + keys.accessKeySecret());
        for (String part : parts) {
            key = hash(Hashing.hmacSha256(key), part).asBytes();
        }
        String scope = String.join("/", parts);
        set(
                "authorization",
                OSS4 + " Credential=" + keys.accessKeyId() + "/" + scope
                        + (additional.isEmpty() ? "" : ",AdditionalHeaders=" + String.join(";", additional))
                        + ",Signature=" + hash(Hashing.hmacSha256(key), lines(OSS4, date, scope, sha256(canonical))));
        return changes;
    }

    /** Every other parameter keeps its place and its spelling, so the origin reads the query that was judged. */
    List<HeaderChange> rpc(List<Form.Pair> form) {
        String query = Stream.concat(
                        Form.PAIRS
                                .splitToStream(request.query())
                                .filter(pair -> !RPC_CREDENTIALS.contains(
                                        Form.Pair.decode(pair).name())),
                        Stream.of(
                                "AccessKeyId=" + Form.escape(keys.accessKeyId()),
                                "SecurityToken=" + Form.escape(keys.securityToken())))
                .collect(joining("&"));
        String canonical = request.method() + "&%2F&"
                + Form.escape(canonicalQuery(Stream.concat(Form.decode(query), form.stream())));
        String signature = hmacSha1(keys.accessKeySecret() + "&", canonical);
        return List.of(HeaderChange.target(request.path() + "?" + query + "&Signature=" + Form.escape(signature)));
    }

    private void set(String name, String value) {
        headers.put(name, value);
        changes.add(new HeaderChange(name, value));
    }

    private String header(String name) {
        return headers.getOrDefault(name, "");
    }

    private String block(Predicate<String> signed) {
        return headers.keySet().stream()
                .filter(signed)
                .map(name -> name + ":" + header(name).trim() + "\n")
                .collect(joining());
    }

    private static String canonicalQuery(Stream<Form.Pair> pairs) {
        return pairs.sorted(Form.Pair.ORDER)
                .map(pair -> pair.escaped().withEquals())
                .collect(joining("&"));
    }

    private static String lines(String... lines) {
        return String.join("\n", lines);
    }

    private static String sha256(String text) {
        return hash(Hashing.sha256(), text).toString();
    }

    private static String hmacSha1(String key, String text) {
        return Base64.getEncoder()
                .encodeToString(hash(Hashing.hmacSha1(bytes(key)), text).asBytes());
    }

    private static HashCode hash(HashFunction function, String text) {
        return function.hashBytes(bytes(text));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }
}
