package dev.toolgate.policy.credential;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.input.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The type {@code AliyunSTS}: finds which of Alibaba Cloud's four schemes signed a request, and checks that it can be
 * signed again. What a server could read in two ways is not signed, since the rules judged only one of them.
 */
final class AliyunSts {
    /** A form is sorted and hashed on its caller's thread. */
    private static final int MAX_FORM_BYTES = 1024 * 1024;

    private static final int MAX_PARAMETERS = 10_000;

    private static final Pattern OSS_CREDENTIAL = Pattern.compile("[ ,]Credential=[^/,]*/[^/,]*/([\\w-]+)/");
    private static final Pattern OSS_ADDITIONAL = Pattern.compile("[ ,]AdditionalHeaders=([^,]*)");
    private static final Pattern OSS_DATE = Pattern.compile("\\d{8}T\\d{6}Z");

    private AliyunSts() {}

    /** Only the RPC scheme signs a body, and only a form. */
    static boolean needsBody(Request request) {
        return Form.postedType(request).equals(Form.MEDIA_TYPE) && scheme(request) == Scheme.RPC;
    }

    private enum Scheme {
        ACS3,
        ROA,
        OSS4,
        RPC
    }

    private static @Nullable Scheme scheme(Request request) {
        String authorization = header(request, "authorization");
        if (authorization.startsWith(AliyunSigner.ACS3 + " ")) {
            return Scheme.ACS3;
        }
        if (authorization.startsWith("acs ") && authorization.contains(":")) {
            return Scheme.ROA;
        }
        if (authorization.startsWith(AliyunSigner.OSS4 + " ")) {
            return Scheme.OSS4;
        }
        Map<String, String> query = new HashMap<>();
        Form.decode(request.query()).forEach(pair -> query.putIfAbsent(pair.name(), pair.value()));
        return query.containsKey("Signature")
                        && query.containsKey("AccessKeyId")
                        && "HMAC-SHA1".equals(query.get("SignatureMethod"))
                ? Scheme.RPC
                : null;
    }

    static Step prepare(Request request, Body body, long maxBodyBytes) {
        Scheme scheme = scheme(request);
        if (scheme == null) {
            return new Step.Fail("the request has no Alibaba Cloud signature that the gateway knows");
        }
        if (repeatsHeader(request.headers())) {
            return new Step.Fail("the request repeats a header that is signed");
        }
        return switch (scheme) {
            case ACS3 ->
                header(request, "x-acs-content-sha256").isEmpty()
                        ? new Step.Fail("the request has no x-acs-content-sha256")
                        : signed(request, AliyunSigner::acs3);
            case ROA -> signed(request, AliyunSigner::roa);
            case OSS4 -> oss(request);
            case RPC -> rpc(request, needsBody(request) ? body : Body.EMPTY, Math.min(maxBodyBytes, MAX_FORM_BYTES));
        };
    }

    private static Step oss(Request request) {
        String authorization = header(request, "authorization");
        Matcher credential = OSS_CREDENTIAL.matcher(authorization);
        if (!credential.find()
                || !OSS_DATE.matcher(header(request, "x-oss-date")).matches()) {
            return new Step.Fail("the request has no region in its Credential, or no x-oss-date");
        }
        Matcher additional = OSS_ADDITIONAL.matcher(authorization);
        List<String> names = Splitter.on(';')
                .trimResults()
                .omitEmptyStrings()
                .splitToList(additional.find() ? Ascii.toLowerCase(additional.group(1)) : "");
        String region = credential.group(1);
        return signed(request, signer -> signer.oss4(region, names));
    }

    private static Step rpc(Request request, Body body, long maxBytes) {
        if (body.size() > maxBytes) {
            return new Step.Fail("the form to be signed is longer than " + maxBytes + " bytes");
        }
        List<Form.Pair> form =
                Form.decode(Form.read(body)).limit(MAX_PARAMETERS + 1).toList();
        if (form.size() > MAX_PARAMETERS) {
            return new Step.Fail("the form to be signed has more than " + MAX_PARAMETERS + " parameters");
        }
        Set<String> names = new HashSet<>();
        if (!Stream.concat(Form.decode(request.query()), form.stream()).allMatch(pair -> names.add(pair.name()))) {
            return new Step.Fail("the request repeats a parameter in its query or form");
        }
        if (form.stream().anyMatch(pair -> pair.name().equals("SecurityToken"))) {
            return new Step.Fail("the request has SecurityToken in its form, where it cannot be replaced");
        }
        return signed(request, signer -> signer.rpc(form));
    }

    private static Step signed(Request request, Function<AliyunSigner, List<HeaderChange>> sign) {
        return new Step.Fetch(
                ProviderQuery.Kind.STS,
                Map.of(),
                (token, earlier) -> token instanceof Token.Sts keys
                        ? new Step.Change(sign.apply(new AliyunSigner(request, earlier, keys)))
                        : new Step.Fail(((Token.Missing) token).why()));
    }

    private static boolean repeatsHeader(Headers headers) {
        List<String> names = new ArrayList<>();
        headers.forEach("x-acs-", (name, value) -> names.add(name));
        headers.forEach("x-oss-", (name, value) -> names.add(name));
        headers.forEach("content-type", (name, value) -> names.add(name));
        return Set.copyOf(names).size() < names.size();
    }

    private static String header(Request request, String name) {
        return Strings.nullToEmpty(request.headers().last(name));
    }
}
