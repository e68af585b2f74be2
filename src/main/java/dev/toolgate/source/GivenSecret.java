package dev.toolgate.source;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.syntax.Location;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A Secret that comes from a flag, and takes the place of any of its name in the files.
 *
 * @param everywhere whether it is also in each namespace in which one of the objects could look for it
 */
public record GivenSecret(String namespace, boolean everywhere, String name, String apiKey) {
    private static final Location FLAG = new Location("--secret", 0);

    Stream<Secret> among(List<Manifest> objects) {
        return Stream.concat(
                        Stream.of(namespace),
                        everywhere ? objects.stream().flatMap(GivenSecret::namespacesOf) : Stream.empty())
                .filter(one -> !one.isEmpty())
                .distinct()
                .map(one -> new Secret(new ObjectId(Kind.SECRET, one, name), FLAG, Map.of(Secret.API_KEY, apiKey)));
    }

    private static Stream<String> namespacesOf(Manifest object) {
        Stream<String> referred = object instanceof SecurityProfile profile
                ? profile.rules().stream()
                        .flatMap(rule -> Stream.ofNullable(rule.actions().token()))
                        .flatMap(token -> token.source() instanceof TokenTransformation.FromSecret from
                                ? Stream.of(from.secret().namespace())
                                : Stream.empty())
                : Stream.empty();
        return Stream.concat(Stream.of(object.id().namespace()), referred);
    }

    @Override
    public String toString() {
        return name;
    }
}
