package dev.toolgate.load;

import java.util.List;

/**
 * How a scenario's gateway differs from the usual one.
 *
 * @param wrapper a command that runs the rest of its arguments
 */
record Launch(List<String> wrapper, String javaOptions, List<String> flags) {
    static final Launch USUAL = new Launch(List.of(), "", List.of());

    Launch under(String... command) {
        return new Launch(List.of(command), javaOptions, flags);
    }

    Launch withJavaOptions(String options) {
        return new Launch(wrapper, options, flags);
    }

    Launch withFlags(List<String> more) {
        return new Launch(wrapper, javaOptions, more);
    }
}
