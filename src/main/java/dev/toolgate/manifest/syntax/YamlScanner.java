package dev.toolgate.manifest.syntax;

import java.io.Reader;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.scanner.Scanner;
import org.yaml.snakeyaml.scanner.ScannerException;
import org.yaml.snakeyaml.scanner.ScannerImpl;
import org.yaml.snakeyaml.tokens.Token;

/**
 * SnakeYAML's scanner, stepping over a tab between two tokens, as in a comment lined up with tabs. YAML and kubectl
 * allow that, and SnakeYAML does not. A tab in the indentation stays an error.
 */
final class YamlScanner implements Scanner {
    private final Input input;
    private final Scanner scanner;

    YamlScanner(Reader text) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE); // the size of the file has been checked
        input = new Input(text);
        scanner = new ScannerImpl(input, options);
    }

    int line() {
        return input.getLine() + 1;
    }

    @Override
    public boolean checkToken(Token.ID... choices) {
        scanAhead();
        return scanner.checkToken(choices);
    }

    @Override
    public Token peekToken() {
        scanAhead();
        return scanner.peekToken();
    }

    @Override
    public Token getToken() {
        return scanner.getToken();
    }

    @Override
    public void resetDocumentIndex() {
        scanner.resetDocumentIndex();
    }

    private void scanAhead() {
        while (true) {
            try {
                scanner.checkToken();
                return;
            } catch (ScannerException e) {
                boolean betweenTokens = "while scanning for the next token".equals(e.getContext());
                if (!betweenTokens || input.inIndentation || input.peek() != '\t') {
                    throw e;
                }
                while (input.peek() == '\t' || input.peek() == ' ') {
                    input.forward();
                }
            }
        }
    }

    private static final class Input extends StreamReader {
        private boolean inIndentation = true;

        Input(Reader text) {
            super(text);
        }

        @Override
        public void forward(int length) {
            for (int i = 0; i < length; i++) {
                int c = peek(i);
                inIndentation = c == '\n' || c == '\r' || (inIndentation && (c == ' ' || c == '\t'));
            }
            super.forward(length);
        }
    }
}
