import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;

/**
 * Rewrites picocli's classes in a jar from the format of Java 5 to that of Java 8. JDK 25 leaves older classes out of
 * its start-up cache, and with them every class that uses one.
 */
void main(String[] arguments) throws IOException {
    Path jar = Path.of(arguments[0]);
    ClassTransform upgrade = ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL)
            .andThen((builder, element) -> builder.with(
                    element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : element));
    try (FileSystem zip = FileSystems.newFileSystem(jar);
            URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()});
            DirectoryStream<Path> classes = Files.newDirectoryStream(zip.getPath("picocli"), "*.class")) {
        ClassFile format = ClassFile.of(
                ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.ofResourceParsing(loader)));
        for (Path file : classes) {
            Files.write(file, format.transformClass(format.parse(file), upgrade));
        }
    }
}
