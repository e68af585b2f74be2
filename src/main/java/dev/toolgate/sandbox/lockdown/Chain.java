package dev.toolgate.sandbox.lockdown;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One nftables chain, as text. */
final class Chain {
    private final String name;
    private final String purpose;
    private final List<String> lines = new ArrayList<>();

    Chain(String name, String purpose) {
        this.name = name;
        this.purpose = purpose;
    }

    Chain add(String line) {
        lines.add(line);
        return this;
    }

    Chain add(Stream<String> more) {
        more.forEach(lines::add);
        return this;
    }

    @Override
    public String toString() {
        return "\n    # " + RenderedLockdown.sanitize(purpose) + "\n    chain " + name + " {\n"
                + String.join("\n", lines).indent(8) + "    }\n";
    }
}
