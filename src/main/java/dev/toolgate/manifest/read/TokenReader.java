package dev.toolgate.manifest.read;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import dev.toolgate.expression.Cel;
import dev.toolgate.expression.Place;
import dev.toolgate.expression.Template;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.TokenTransformation.ApiKey;
import dev.toolgate.manifest.TokenTransformation.FromProvider;
import dev.toolgate.manifest.TokenTransformation.FromSecret;
import dev.toolgate.manifest.TokenTransformation.Source;
import dev.toolgate.manifest.Value;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a {@code tokenTransformation}. */
final class TokenReader {
    private static final int MAX_EXPRESSION = 2048;

    private TokenReader() {}

    /** Null if it is absent or disabled. A disabled one is checked all the same. */
    static @Nullable TokenTransformation read(Field field, ObjectId profile) {
        if (!field.isPresent()) {
            return null;
        }
        field.only("type", "disabled", "failStrategy", "credentialRef", "apiKey", "oauth2");
        boolean disabled = field.get("disabled").flag();
        Field named = field.get("type");
        String name = named.oneOf("ApiKey", "AliyunSTS", "OAuth2");
        if (named.failed()) {
            return null;
        }
        Source source = source(field.require("credentialRef"), profile);
        boolean blocks =
                field.get("failStrategy").oneOf("Block", "Allow", "Ignore").equals("Block");
        if (!name.equals("OAuth2") && field.get("oauth2").isPresent()) {
            OAuth2Reader.settings(field.get("oauth2"));
            field.get("oauth2").fail("needs type: OAuth2");
            return null;
        }
        TokenTransformation.Type type = switch (name) {
            case "OAuth2" -> OAuth2Reader.read(field, source, blocks);
            case "AliyunSTS" -> new TokenTransformation.AliyunSts(); // OpenKruise ignores apiKey here
            default -> apiKey(field.require("apiKey"));
        };
        return disabled ? null : new TokenTransformation(source, blocks, type);
    }

    private static ApiKey apiKey(Field apiKey) {
        apiKey.only("when", "targetHeader", "valueTemplate", "targetHeaders", "value");
        return apiKey.get("targetHeaders").isPresent() || apiKey.get("value").isPresent()
                ? new ApiKey(
                        null,
                        names(apiKey.require("targetHeaders")),
                        value(apiKey.require("value"), Place.CREDENTIAL, Cel::text, text -> text))
                : singleHeader(apiKey);
    }

    private static ApiKey singleHeader(Field apiKey) {
        Field header = apiKey.get("targetHeader");
        List<String> names =
                List.of(header.isPresent() ? HeaderNameReader.read(header, Format.HEADER) : "authorization");
        Field when = apiKey.get("when").only("header", "pattern");
        String inspected = Ascii.toLowerCase(when.require("header").text(Format.HEADER));
        return new ApiKey(
                when.require("pattern")
                        .compiled(TextMatch.Regex::compile)
                        .map(pattern -> new Match.Named(inspected, pattern))
                        .orElse(null),
                new Value.Written<>("names: " + names, new Value.Constant<>(names)),
                rendered(apiKey.require("valueTemplate"), Place.CREDENTIAL, text -> text));
    }

    private static Source source(Field field, ObjectId profile) {
        field.only("secret", "credentialProvider", "kind", "name", "namespace");
        if (field.exactlyOne("secret", "credentialProvider", "kind").equals("kind")) {
            return field.get("kind").oneOf("Secret", "CredentialProvider").equals("Secret")
                    ? new FromSecret(ReferenceReader.read(Kind.SECRET, field, profile))
                    : new FromProvider(field.require("name").nonEmptyText(Format.NAME.maxLength()), Map.of());
        }
        for (String key : List.of("name", "namespace")) {
            if (field.get(key).isPresent()) {
                field.get(key).fail("belongs inside secret or credentialProvider");
            }
        }
        Field provider = field.get("credentialProvider").only("name", "namespace", "parameters");
        if (!provider.isPresent()) {
            return new FromSecret(
                    ReferenceReader.read(Kind.SECRET, field.get("secret").only("name", "namespace"), profile));
        }
        Field parameters = provider.get("parameters").mapping();
        return new FromProvider(
                provider.require("name").nonEmptyText(Format.NAME.maxLength()),
                Maps.toMap(
                        parameters.keys(), key -> value(parameters.get(key), Place.COMMON, Cel::value, text -> text)));
    }

    private static Value<List<String>> names(Field field) {
        field.only("names", "cel").exactlyOne("names", "cel");
        List<String> names = field.get("names").list(name -> HeaderNameReader.read(name, Format.HEADER));
        return field.get("cel")
                .compiled(source -> Cel.names(source, Place.COMMON))
                .map(cel -> new Value.Written<List<String>>(
                        "cel: " + field.get("cel").text(), cel::evaluate))
                .orElse(new Value.Written<>("names: " + names, new Value.Constant<>(names)));
    }

    private static <T> Value<T> value(
            Field field, Place place, BiFunction<String, Place, Cel<T>> compiler, Function<String, T> fromText) {
        field.only("value", "template", "cel").exactlyOne("value", "template", "cel");
        if (field.get("template").isPresent()) {
            return rendered(field.get("template"), place, fromText);
        }
        String text = field.get("value").text(MAX_EXPRESSION);
        T verbatim = fromText.apply(text);
        return field.get("cel")
                .compiled(source -> compiler.apply(source, place))
                .map(cel -> new Value.Written<T>("cel: " + field.get("cel").text(), cel::evaluate))
                .orElse(new Value.Written<>("value: " + text, new Value.Constant<>(verbatim)));
    }

    private static <T> Value<T> rendered(Field field, Place place, Function<String, T> fromText) {
        field.nonEmptyText(MAX_EXPRESSION);
        Template template =
                field.parsed(source -> Template.parse(source, place)).orElseGet(() -> Template.parse("", place));
        return new Value.Written<>("template: " + template, facts -> fromText.apply(template.render(facts)));
    }
}
