package dev.toolgate.analysis.check;

import dev.toolgate.manifest.HttpCallout;
import java.util.List;

/** What an {@code httpCallout} does that its author may not expect. */
record CalloutChecks(CheckContext context, Findings findings) {
    void run() {
        for (List<RuleTarget> targets : context.rules) {
            RuleTarget rule = targets.get(0);
            HttpCallout callout = rule.actions().callout();
            if (callout == null) {
                continue;
            }
            if (!callout.blocksOnFailure()) {
                rule.report(
                        findings,
                        Code.CALLOUT_FAILS_OPEN,
                        "goes on when its callout fails",
                        "A caller can get past " + callout.provider()
                                + " by making it fail, as with a body that is too long or not UTF-8.",
                        "Set failStrategy: Block, unless the provider only observes.");
            }
            if (callout.response() != null && callout.response().showsBody()) {
                rule.report(
                        findings,
                        Code.CALLOUT_HOLDS_REPLY,
                        "holds each reply whole for its callout",
                        "An event stream that stays open "
                                + (callout.blocksOnFailure() ? "gets 500." : "goes on unseen by the provider."),
                        "Narrow the match to what is answered at once, or have the server answer in JSON.");
            }
        }
    }
}
