package dev.toolgate;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.File;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URL;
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
    void packagesFormNoCycle() {
        slices().matching("dev.toolgate.(**)").should().beFreeOfCycles().check(PRODUCT);
    }
}
