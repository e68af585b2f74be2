package dev.toolgate.manifest.syntax;

/** Ends the reading of a file. The message never quotes the file, which may hold a Secret. */
public final class SyntaxException extends Exception {
    private final int line;

    SyntaxException(int line, String message) {
        super(message);
        this.line = line;
    }

    static SyntaxException tooDeep(int line) {
        return new SyntaxException(line, "nested deeper than " + Node.MAX_DEPTH + " levels");
    }

    public Problem in(String file) {
        return new Problem(new Location(file, line), "", String.valueOf(getMessage()));
    }
}
