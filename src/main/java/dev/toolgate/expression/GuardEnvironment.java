package dev.toolgate.expression;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.SimpleType;
import dev.cel.common.values.NullValue;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionOverload;
import dev.toolgate.expression.CelEnvironment.Helper;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.net.LoosePaths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The variables and functions of an {@link ArgumentRule}. */
final class GuardEnvironment {
    /** User info, a backslash and white space are what URL parsers disagree on, so such a URL has no host here. */
    private static final Pattern URL =
            Pattern.compile("(?i)(?:https?|wss?)://([^/?#@\\\\\\x00-\\x20]++)(?:[/?#][^\\x00-\\x1f]*+)?");

    private static final Shape OBJECT = new Shape.MapOf(Shape.Plain.ANY);

    static final CelEnvironment CEL =
            new CelEnvironment(variables(Map.of("args", OBJECT, "tool", Shape.Plain.STRING)), helpers());
    static final Supplier<CelEnvironment> OVER_BODY =
            Suppliers.memoize(() -> new CelEnvironment(variables(Map.of("body", OBJECT)), helpers()));

    private GuardEnvironment() {}

    static Object toCel(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(GuardEnvironment::toCel).toList();
        }
        if (value instanceof Map<?, ?> map) {
            return ImmutableMap.copyOf(Maps.transformValues(map, GuardEnvironment::toCel));
        }
        return value == null ? NullValue.NULL_VALUE : value;
    }

    private static Map<String, Shape> variables(Map<String, Shape> own) {
        Map<String, Shape> variables = new HashMap<>(own);
        Variables.in(Place.COMMON).inCel().stream()
                .filter(member -> member.cel().equals("pod") || member.cel().equals("request"))
                .forEach(member -> variables.put(member.cel(), member.shape()));
        return variables;
    }

    private static List<Helper> helpers() {
        List<Helper> helpers = new ArrayList<>(List.of(
                CelEnvironment.JSON_DECODE,
                test("pathWithin", LoosePaths::isWithin),
                test("hostWithin", GuardEnvironment::hostWithin),
                new Helper(
                        CelFunctionDecl.newFunctionDeclaration(
                                "urlHost",
                                CelOverloadDecl.newGlobalOverload("urlHost", SimpleType.STRING, SimpleType.STRING)),
                        CelFunctionBinding.from(
                                "urlHost", String.class, url -> host(url).text()))));
        helpers.addAll(mixed("_+_", (a, b) -> a + b));
        helpers.addAll(mixed("_-_", (a, b) -> a - b));
        helpers.addAll(mixed("_*_", (a, b) -> a * b));
        helpers.addAll(mixed("_/_", (a, b) -> a / b));
        return helpers;
    }

    /** An argument is an int whenever its value is whole, so arithmetic must take an int with a double. CEL's does not. */
    @SuppressWarnings("Immutable") // The operations hold no state.
    private static List<Helper> mixed(String operator, DoubleBinaryOperator operation) {
        String intFirst = operator + "int_double";
        String intLast = operator + "double_int";
        return List.of(
                new Helper(
                        CelFunctionDecl.newFunctionDeclaration(
                                operator,
                                CelOverloadDecl.newGlobalOverload(
                                        intFirst, SimpleType.DOUBLE, SimpleType.INT, SimpleType.DOUBLE)),
                        CelFunctionBinding.from(
                                intFirst, Long.class, Double.class, (a, b) -> operation.applyAsDouble(exactly(a), b))),
                new Helper(
                        CelFunctionDecl.newFunctionDeclaration(
                                operator,
                                CelOverloadDecl.newGlobalOverload(
                                        intLast, SimpleType.DOUBLE, SimpleType.DOUBLE, SimpleType.INT)),
                        CelFunctionBinding.from(
                                intLast, Double.class, Long.class, (a, b) -> operation.applyAsDouble(a, exactly(b)))));
    }

    private static double exactly(long whole) {
        double converted = (double) whole;
        if ((long) converted != whole || whole == Long.MAX_VALUE) {
            throw new Failure("an integer is too large for arithmetic with a double");
        }
        return converted;
    }

    private static Helper test(String name, CelFunctionOverload.Binary<String, String> test) {
        return new Helper(
                CelFunctionDecl.newFunctionDeclaration(
                        name,
                        CelOverloadDecl.newGlobalOverload(name, SimpleType.BOOL, SimpleType.STRING, SimpleType.STRING)),
                CelFunctionBinding.from(name, String.class, String.class, test));
    }

    private static boolean hostWithin(String url, String domain) {
        String host = host(url).text();
        String wanted = Host.parse(domain).text();
        return host.equals(wanted) || host.endsWith("." + wanted);
    }

    /** It fails rather than giving a host that matches nothing, so that a negated test denies too. */
    private static Host host(String url) {
        Matcher parts = URL.matcher(url);
        try {
            return Authority.parse(parts.matches() ? parts.group(1) : "", 0).host();
        } catch (IllegalArgumentException e) {
            throw new Failure("the text is not a plain http or ws URL");
        }
    }
}
