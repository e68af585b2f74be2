package dev.toolgate.manifest;

/**
 * One error in a manifest.
 *
 * @param field a path such as {@code spec.rules[0].name}, or empty
 */
public record Problem(Location location, String field, String message) {
    public static Problem inFile(String file, String message) {
        return new Problem(new Location(file, 0), "", message);
    }

    /** One line that is safe for a terminal or a log, whatever the file held. */
    @Override
    public String toString() {
        StringBuilder line = new StringBuilder();
        (location + ": " + (field.isEmpty() ? "" : field + ": ") + message)
                .codePoints()
                .forEach(c -> line.append(isInvisible(c) ? String.format("\\u%04x", c) : Character.toString(c)));
        return line.toString();
    }

    private static boolean isInvisible(int c) {
        return switch (Character.getType(c)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> true;
            case Character.SPACE_SEPARATOR -> c != ' ';
            default -> false;
        };
    }
}
