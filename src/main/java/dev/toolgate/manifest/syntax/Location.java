package dev.toolgate.manifest.syntax;

/**
 * Where something was written.
 *
 * @param line counted from 1, or 0 for the file as a whole
 */
public record Location(String file, int line) {
    @Override
    public String toString() {
        return line > 0 ? file + ":" + line : file;
    }
}
