package dev.toolgate.analysis.check;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Location;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One mistake. Its texts quote the manifests, so they are not yet safe for a terminal.
 *
 * @param object null if the mistake is not in a policy that loaded
 * @param silenced whether that policy's annotation names the code
 */
record Finding(
        Code code,
        Location location,
        @Nullable ObjectId object,
        String message,
        String consequence,
        String fix,
        boolean silenced) {

    static final Comparator<Finding> ORDER = Comparator.comparing(
                    (Finding finding) -> finding.location().file())
            .thenComparingInt(finding -> finding.location().line())
            .thenComparing(Finding::code)
            .thenComparing(finding -> String.valueOf(finding.object()));
}
