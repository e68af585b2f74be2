package dev.toolgate;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.toolgate.policy.Engine;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.profile.RuleIndexCache;
import java.io.File;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URL;
import java.time.Clock;
import java.time.InstantSource;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.toolgate");
    private static final String[] ENGINE = {
        "..toolgate.policy..",
        "..toolgate.manifest..",
        "..toolgate.mcp..",
        "..toolgate.net..",
        "..toolgate.expression.."
    };

    @Test
    void theEngineDoesNoIoAndKnowsNoTransport() {
        noClasses()
                .that()
                .resideInAnyPackage(ENGINE)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.netty..",
                        "io.fabric8..",
                        "java.nio.file..",
                        "java.nio.channels..",
                        "java.net.http..",
                        "org.slf4j..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(File.class, Socket.class, URL.class)
                .orShould()
                .callMethod(InetAddress.class, "getByName", String.class)
                .check(PRODUCT);
    }

    @Test
    void theEngineKeepsNoState() {
        noFields()
                .that()
                .areDeclaredInClassesThat()
                .resideInAPackage("..toolgate.policy..")
                .and()
                .areNotDeclaredIn(RequestTarget.class) // works out the forms of one path as they are needed
                .should()
                .notBeFinal()
                .check(PRODUCT);
        noFields()
                .that()
                .areDeclaredInClassesThat()
                .resideInAnyPackage(ENGINE)
                .and()
                .areStatic()
                .should()
                .notBeFinal()
                .check(PRODUCT);
    }

    /** A final field could still hold a count. The two caches hold only what follows from a snapshot. */
    @Test
    void theEngineHasNoClockThreadOrSharedMemory() {
        noClasses()
                .that()
                .resideInAPackage("..toolgate.policy..")
                .and()
                .doNotBelongToAnyOf(Snapshot.class, RuleIndexCache.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.util.concurrent..",
                        "com.github.benmanes..",
                        "com.google.common.cache..",
                        "com.google.common.util.concurrent..")
                .check(PRODUCT);
        noClasses()
                .that()
                .resideInAnyPackage(ENGINE)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..toolgate.state..", "..toolgate.enforce..", "java.sql..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, Random.class, ThreadLocalRandom.class, Clock.class, InstantSource.class)
                .orShould()
                .callMethodWhere(target(nameMatching("now|nanoTime|currentTimeMillis")))
                .check(PRODUCT);
    }

    @Test
    void onlyTheEnforcerAsksTheEngineAndItKnowsNoTransport() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..toolgate.enforce", "..toolgate.policy..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Engine.class)
                .check(PRODUCT);
        noClasses()
                .that()
                .resideInAPackage("..toolgate.enforce")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty..", "..toolgate.proxy..")
                .check(PRODUCT);
    }

    @Test
    void onlyOnePackageKnowsTheKubernetesClient() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..source.kubernetes")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.fabric8..")
                .check(PRODUCT);
    }

    @Test
    void onlyOnePackageKnowsOpenTelemetry() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..toolgate.telemetry")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.opentelemetry..")
                .check(PRODUCT);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.toolgate.(**)").should().beFreeOfCycles().check(PRODUCT);
    }
}
