package dev.toolgate.sandbox.lockdown;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rules of one nftables chain. */
final class Chain {
    private final String name;
    private final List<String> lines = new ArrayList<>();

    Chain(String name) {
        this.name = name;
    }

    Chain add(String line) {
        lines.add(line);
        return this;
    }

    Chain add(Stream<String> more) {
        more.forEach(lines::add);
        return this;
    }

    String name() {
        return name;
    }

    String rules() {
        return String.join("\n", lines) + "\n";
    }
}
