package dev.toolgate.analysis;

import dev.toolgate.cli.Toolgate;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of {@code toolgate}, to its end. */
record Command(int exit, String out, String err) {
    static Command run(List<String> arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exit = Toolgate.run(arguments, Map.of(), new PrintWriter(out, true), new PrintWriter(err, true));
        return new Command(exit, out.toString(), err.toString());
    }

    JsonNode json() {
        return JsonMapper.shared().readTree(out);
    }
}
