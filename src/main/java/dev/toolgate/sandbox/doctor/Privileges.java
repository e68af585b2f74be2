package dev.toolgate.sandbox.doctor;

import static dev.toolgate.sandbox.doctor.Check.Question.PRIVILEGES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Checks for privileges with which a sandbox could remove firewall rules that are set inside it. */
final class Privileges {
    /** Each with its bit, from linux/capability.h. */
    private static final Map<String, Integer> CAPABILITIES =
            ImmutableMap.of("NET_ADMIN", 12, "NET_RAW", 13, "SYS_ADMIN", 21);

    private Privileges() {}

    static Check ofThisProcess() {
        try {
            return judge(Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1));
        } catch (IOException e) {
            return PRIVILEGES.skipped("/proc/self/status cannot be read.");
        }
    }

    static Check judge(List<String> status) {
        List<String> held = new ArrayList<>();
        for (String line : status) {
            List<String> fields = Splitter.on('\t').splitToList(line);
            if (fields.get(0).equals("Uid:") && fields.contains("0")) {
                held.add("root");
            } else if (fields.get(0).equals("CapPrm:")) { // A process can make any permitted capability effective.
                long permitted = Long.parseUnsignedLong(fields.get(1), 16);
                CAPABILITIES.forEach((name, bit) -> {
                    if ((permitted >>> bit & 1) != 0) {
                        held.add(name);
                    }
                });
            }
        }
        return held.isEmpty()
                ? PRIVILEGES.ok("No.")
                : PRIVILEGES.warn(
                        "Yes: " + String.join(", ", held) + ". Rules inside this sandbox may not hold.",
                        "Run as another user and drop all capabilities, or keep the rules outside (toolgate lockdown).");
    }
}
