package dev.toolgate.policy.guard;

import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.policy.input.CallerContext;
import java.util.List;
import java.util.stream.Stream;

/** The credentials that the gateway holds for one caller. Other tenants' are left out, or they could choose its denials. */
public final class HeldSecrets {
    private HeldSecrets() {}

    /** The Secrets of the Pod's namespace and the shared ones, and those that its profiles inject from elsewhere. */
    public static List<String> values(CallerContext caller, Stream<SecurityProfile> profiles) {
        Stream<Secret> near = Stream.concat(
                        Stream.of(caller.pod().namespace()), caller.options().sharedNamespaces().stream())
                .flatMap(namespace -> caller.inventory().secretsIn(namespace).stream());
        Stream<Secret> injected = profiles.flatMap(profile -> profile.rules().stream()
                .flatMap(rule -> Stream.ofNullable(rule.actions().token()))
                .flatMap(token -> token.source() instanceof TokenTransformation.FromSecret from
                        ? Stream.ofNullable(caller.read(Secret.class, from.secret(), profile.id()))
                        : Stream.empty()));
        return Stream.concat(near, injected)
                .flatMap(secret -> secret.entries().values().stream())
                .toList();
    }

    public static SecretScanner scanner(CallerContext caller, Stream<SecurityProfile> profiles) {
        return SecretScanner.KNOWN_FORMATS.with(values(caller, profiles));
    }
}
