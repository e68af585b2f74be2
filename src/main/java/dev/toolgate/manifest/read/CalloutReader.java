package dev.toolgate.manifest.read;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.HttpCallout;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads an {@code httpCallout}. */
final class CalloutReader {
    private static final int USUAL_BODY = 1 << 20;
    private static final int LARGEST_BODY = 8 << 20;

    private CalloutReader() {}

    /** Null if it is absent. */
    static @Nullable HttpCallout read(Field field) {
        if (!field.isPresent()) {
            return null;
        }
        field.only("provider", "request", "response", "failStrategy");
        String provider = field.require("provider").only("name").require("name").text(Format.NAME);
        if (!provider.isEmpty()
                && !field.getOrMisspelt("request").isPresent()
                && !field.getOrMisspelt("response").isPresent()) {
            field.fail("needs request or response; write request: {} to send only the metadata");
        }
        return new HttpCallout(
                provider,
                phase(field.get("request")),
                phase(field.get("response")),
                field.get("failStrategy").oneOf("Block", "Allow", "Ignore").equals("Block"));
    }

    private static HttpCallout.@Nullable Phase phase(Field field) {
        field.only("headers", "body");
        Field headers = field.get("headers").only("enabled", "filter");
        Field body = field.get("body").only("enabled", "maxBytes");
        HttpCallout.HeaderFilter filter = filter(headers.get("filter"));
        int maxBody = body.get("maxBytes").integer(1, LARGEST_BODY, USUAL_BODY);
        return field.isPresent()
                ? new HttpCallout.Phase(
                        headers.get("enabled").flag() ? filter : null,
                        body.get("enabled").flag() ? maxBody : 0)
                : null;
    }

    private static HttpCallout.HeaderFilter filter(Field field) {
        boolean only = field.only("allowList", "denyList")
                .exactlyOne("allowList", "denyList")
                .equals("allowList");
        return new HttpCallout.HeaderFilter(
                only,
                Set.copyOf(field.get(only ? "allowList" : "denyList")
                        .nonEmptyList(name -> Ascii.toLowerCase(name.text(Format.HEADER)))));
    }
}
