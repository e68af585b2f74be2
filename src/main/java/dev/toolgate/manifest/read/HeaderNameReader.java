package dev.toolgate.manifest.read;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.HeaderNames;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;

/** Reads the name of a header that a policy sets or removes. */
final class HeaderNameReader {
    private HeaderNameReader() {}

    /** Returns the name in lower case. */
    static String read(Field field, Format format) {
        String name = Ascii.toLowerCase(field.text(format));
        if (field.isPresent() && !field.failed() && !HeaderNames.isChangeable(name)) {
            field.fail(name + " is managed by the gateway, and a rule cannot change it");
        }
        return name;
    }
}
