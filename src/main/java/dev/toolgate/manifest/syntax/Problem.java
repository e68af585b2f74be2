package dev.toolgate.manifest.syntax;

import dev.toolgate.net.Text;

/**
 * One error in a manifest.
 *
 * @param field a path such as {@code spec.rules[0].name}, or empty
 */
public record Problem(Location location, String field, String message) {
    public static Problem inFile(String file, String message) {
        return new Problem(new Location(file, 0), "", message);
    }

    /** The field and its fault, without the location. It may quote the file, so it is not yet safe to show. */
    public String description() {
        return field.isEmpty() ? message : field + ": " + message;
    }

    /** One line that is safe for a terminal or a log, whatever the file held. */
    @Override
    public String toString() {
        return Text.printable(location + ": " + description());
    }
}
